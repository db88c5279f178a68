import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/parse.js';
import { asSeconds } from '../../src/system/duration.js';
import { InputError } from '../../src/system/errors.js';

const parse = (text) => parseConfig(text, 'f.yaml');
const clean = 'sensors:\n  git:\n    min_interval: 90\n    enabled: false\n';

describe('config file', () => {
  it.each([
    `\ufeff${clean}`,
    clean.replaceAll('\n', '\r\n'),
    clean.replaceAll('\n', '\n\n'),
    clean.toUpperCase(),
    clean.replaceAll(' ', '\u00a0'),
    clean.replace('90', '"90"').replace('false', 'no'),
    clean.replace('min_interval: 90', 'min-interval: 1m30s'),
    'governor:\nsensors:\n  -git: { min_interval: 90 }',
  ])('reads %j like the clean one', (text) => {
    expect(parse(text)).toEqual({ config: { sensors: { git: { min_interval: 90, enabled: false } } }, warnings: [] });
  });

  it('takes an empty file, the + prefix and requires', () => {
    expect(parse('# nothing').config).toEqual({ sensors: {} });
    expect(parse('sensors:\n  +ci: { script: a.sh, requires: [gh] }')).toMatchObject({
      config: { sensors: { ci: { script: 'a.sh' } } },
      warnings: [],
    });
  });

  it.each([
    ['sensors:\n  git:\n    interval: -5', /^f.yaml:3: sensors.git.interval: expected a time above 0.* got -5$/],
    ['sensors:\n  git:\n    interval: 0', /^f.yaml:3: sensors.git.interval: expected a time above 0/],
    ['sensors:\n  git: { interval: 5 fortnights }', /^f.yaml:2: sensors.git.interval: expected a time/],
    ['sensors:\n  git: { interval: 5, min_interval: 9 }', /^f.yaml:2: sensors.git.min_interval: expected at most/],
    ['focus: [a]\ngovernor: { base_cooldown: 1\n', /^f.yaml:2: invalid YAML at "governor: /],
    ['sensors:\n\tgit: {}', /^f.yaml:2: invalid YAML at "git/],
    ['sensors:\n  - git', /^f.yaml:1: sensors: expected one key for each sensor/],
    ['sensors:\n  git: {}\n  -git:', /^f.yaml:3: sensors.git: is given twice/],
    ['focus: vite, jest', /^f.yaml:1: focus: expected a list/],
    ['triggers: { toString: 1 }', /^f.yaml:1: triggers: expected true or false/],
    ['triggers: [on]', /^f.yaml:1: triggers: expected true or false/],
    ['just words', /^f.yaml:1: expected keys and values/],
    ['f\0o\0', /save the file as UTF-8/],
  ])('refuses %j', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  it('keeps nothing of requires, which may be circular', () => {
    expect(JSON.stringify(parse('sensors: { git: { requires: &a [*a] } }').config)).toBe('{"sensors":{"git":{}}}');
  });

  it('warns of an unknown key with the nearest known one', () => {
    expect(parse('sensors:\n  git:\n    intreval: 5\n  gti: {}').warnings).toEqual([
      'f.yaml:3: sensors.git.intreval: unknown key; did you mean interval?',
      'f.yaml:4: sensors.gti: unknown sensor, with no script or module; did you mean git?',
    ]);
  });

  it('gives a config or a located message, for any input', () => {
    const key = fc.constantFrom(
      'sensors',
      'git',
      'interval',
      'script',
      'governor',
      'focus',
      '__proto__',
      'constructor',
      '',
    );
    const documents = fc.anything({ key, maxDepth: 3 }).map((value) => stringify(value) ?? '');
    fc.assert(
      fc.property(fc.oneof(documents, fc.string()), (text) => {
        try {
          expect(parse(text).config.sensors).toBeTypeOf('object');
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
          expect(error.message).toMatch(/^f.yaml:\d+: /);
        }
      }),
    );
  });

  it('reads any duration as its seconds', () =>
    fc.assert(
      fc.property(fc.nat(99), fc.nat(59), fc.nat(59), (h, m, s) => {
        expect(asSeconds(`${h}h${m}M ${s}s`)).toBe(h * 3600 + m * 60 + s);
      }),
    ));
});
