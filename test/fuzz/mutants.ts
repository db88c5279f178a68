// Valid inputs, damaged a little. Wholly random ones would not get past a parser's first check.
import fc from 'fast-check';

const PIECES = [
  ...'\0 \n\t\uFEFF\u2028\ud800\x1b\'"`\\$(){}[],:;|&<>#*?/.~=-@%é😀',
  ...'\r\n $( && << .. // /* */'.split(' '),
];
const REPEATS = [1, 1, 1, 1, 1, 1, 2, 3, 50, 5000, 200_000];
const MAX_LENGTH = 1_000_000;

/** Damaged copies of these texts. `words` mean something to their parser. */
export function mangled(texts, words = []) {
  const change = fc.record({
    at: fc.nat(),
    cut: fc.constantFrom(0, 0, 1, 2, 8, 40),
    // Null repeats what was cut.
    piece: fc.option(fc.oneof(fc.constantFrom(...PIECES), fc.constantFrom(...PIECES, ...words), fc.string())),
    times: fc.constantFrom(...REPEATS),
  });
  return fc
    .tuple(fc.constantFrom(...texts), fc.array(change, { maxLength: 4 }))
    .map(([text, changes]) => changes.reduce(splice, text));
}

function splice(text, { at, cut, piece, times }) {
  const start = at % (text.length + 1);
  const unit = piece ?? text.slice(start, start + cut);
  const room = Math.max(0, Math.floor((MAX_LENGTH - text.length) / (unit.length || 1)));
  return text.slice(0, start) + unit.repeat(Math.min(times, room)) + text.slice(start + cut);
}

const ODD_VALUES = [
  ...[null, true, false, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, -1e308, '', ' ', '7', '/', '.', [], {}, [[]], [null]],
  ...['__proto__', 'constructor', 'toString', { toString: 1, valueOf: 1 }, '+275760-09-13T00:00:00Z'],
];

const pathsIn = (value, path = []) => [
  path,
  ...(value && typeof value === 'object'
    ? Object.keys(value)
        .slice(0, 40)
        .flatMap((key) => pathsIn(value[key], [...path, key]))
    : []),
];

function replaced(value, [key, ...rest], change) {
  if (key === undefined) return change(value);
  const inner = replaced(value[key], rest, change);
  return Array.isArray(value) ? value.with(key, inner) : { ...value, [key]: inner };
}

const valueAt = (value, path) => path.reduce((inner, key) => inner[key], value);

/** Damaged copies of these values, as JSON would carry them. */
export function mutated(values) {
  const known = values.flatMap((value) => pathsIn(value).map((path) => valueAt(value, path)));
  const change = fc.oneof(
    fc.constantFrom(undefined, ...ODD_VALUES).map((odd) => ({ put: odd })),
    fc.constantFrom(...known).map((other) => ({ put: other })),
    fc.jsonValue({ maxDepth: 2 }).map((any) => ({ put: any })),
    mangled(['§']).map((around) => ({ around })),
    fc.constantFrom(2, 30, 300).map((copies) => ({ copies })),
  );
  return fc
    .tuple(fc.constantFrom(...values), fc.array(fc.tuple(fc.nat(), change), { maxLength: 3 }))
    .map(([first, changes]) => JSON.parse(JSON.stringify(changes.reduce(mutate, first))));
}

function mutate(value, [at, { put, around, copies }]) {
  const paths = pathsIn(value).slice(1);
  if (paths.length === 0) return value;
  return replaced(value, paths[at % paths.length], (old) => {
    const size = JSON.stringify(old ?? 0).length;
    if (around !== undefined) return around.replace('§', () => (typeof old === 'string' ? old : ''));
    return copies ? Array(size * copies > MAX_LENGTH ? 1 : copies).fill(Array.isArray(old) ? old[0] : old) : put;
  });
}
