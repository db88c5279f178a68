import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DEFAULTS } from '../src/config/defaults.js';
import { attentionResultSchema } from '../src/index.js';
import { NO_COOLDOWNS, ROOT, sandbox, until } from './support/index.js';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((page) => `docs/${page}`)];
const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const all = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

const blocks = (language, pages = PAGES) =>
  pages.flatMap((page) => all(textOf(page), new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms')));
const block = (language, part) => blocks(language).find((code) => code.includes(part));

describe('the command reference', () => {
  it('has the commands, arguments and flags that --help has', () => {
    const box = sandbox();
    const fromHelp = all(box.attend('--help').out.split('Examples:')[0], /^ {2}([a-z]+) {2}/gm).map((name) => {
      const help = box.attend([name, '--help']).out;
      const flags = all(help, /^ {2}(--[\w-]+(?: <\S+>)?)/gm).filter((flag) => flag !== '--agent <name>');
      return [all(help, /^Usage: attend (.*)/gm)[0].replace(' [options]', ''), ...flags];
    });
    const rows = all(textOf('docs/commands.md'), /^(\| `.*)/gm).map((row) => row.split(/(?<!\\)\|/).slice(1, -1));
    const fromDocs = rows
      .filter((cells) => cells.length === 4)
      .map(([usage, , flags]) =>
        all(`${usage}${flags}`.replace('\\|', '|'), /`(.+?)`/g).filter((word) => word !== 'init'),
      );
    expect(fromDocs).toEqual(fromHelp);
  });
});

describe("the docs' examples", () => {
  it('of programs all run', () => {
    const box = sandbox();
    mkdirSync(join(box.repo, 'node_modules'));
    symlinkSync(ROOT, join(box.repo, 'node_modules/attend'));
    symlinkSync(join(ROOT, 'node_modules/rxjs'), join(box.repo, 'node_modules/rxjs'));
    const files = blocks('js').map((code) => box.write(/[\w.]+\.mjs/.exec(code)[0], code));
    expect(files.map((file) => box.sh(`node ${file}`)).join('')).toBe(
      '2.4.0\n[attend sensor=greeting priority=medium] watching\n',
    );
  });

  it('of config all pass the lint, and the defaults are the defaults', () => {
    const box = sandbox();
    for (const yaml of blocks('yaml')) {
      box.config(yaml);
      for (const file of all(yaml, /(?:script|module): \.\/([\w./]+)/g)) box.write(`~/.config/attend/${file}`, '');
      expect(box.attend('config lint')).toMatchObject({ code: 0, err: '' });
    }
    box.config(block('yaml', 'triggers:'));
    expect(box.json('config show').config).toMatchObject(DEFAULTS);
  });

  it('of sensors and the build wrapper make their lines', async () => {
    const box = sandbox();
    box.write('~/.config/attend/ci.sh', block('sh', 'ci.sh'));
    box.write('~/.config/attend/jobs.mjs', block('js', 'export const jobsSensor'));
    box.config(`${NO_COOLDOWNS}sensors: { ci: { script: ./ci.sh }, jobs: { module: ./jobs.mjs, interval: 0.1 } }`);
    box.sh('touch ci-failed; mkdir jobs');
    const run = await box.run();
    expect(box.sh(`${block('sh', 'report_build')} make nothing || echo $?`)).toBe('2\n');
    let job = 0;
    await until(() => box.write(`jobs/${++job}`, '') && run.out.includes('new jobs'));
    await expect.poll(() => run.out).toContain('make exited (failure, code 2)');
    await expect.poll(() => run.out).toContain('[attend sensor=ci priority=high] CI is red on main');
  });

  it('of mail are sent, and reach a client without hooks', () => {
    const box = sandbox();
    box.attend('begin api');
    box.sh(block('sh', '--channel deploy'));
    const wrapper = box.write('~/with-mail', block('sh', 'with-mail'), 0o755);
    expect(box.sh(`ATTEND_AGENT=api ${wrapper} cat .attend-mail.md`).split('\n').slice(1, -1)).toEqual([
      '- pat (channel:open:1): "main is green again"',
      '- pat (inbox:2): "the schema is merged"',
      '- pat (inbox:3): "I am renaming the tests"',
    ]);
  });

  it('of the attention JSON fits its schema', () => {
    const example = JSON.parse(block('json', 'schemaVersion'));
    expect(attentionResultSchema.parse(example)).toEqual(example);
  });
});

it.each(PAGES)('%s has no broken link', (page) => {
  const anchorsOf = (path) =>
    all(textOf(path), /^#+ (.+)/gm).map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = all(textOf(page), /\]\((?!http)(.+?)\)/g).filter((link) => {
    const [file, anchor] = link.split('#');
    const path = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken).toEqual([]);
});
