import parse from 'parse-duration';

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e\d+)?$/i;
// parse-duration skips what it does not know, so the form is checked first.
const DURATION = /^(\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?){1,4}$/i;

/** A number, also one in quotes. Anything else is returned as it is. */
export function asNumber(value: unknown): unknown {
  return typeof value === 'string' && value.length < 40 && NUMBER.test(value.trim()) ? Number(value) : value;
}

/** `90`, `90s` or `2h30m` as seconds. Anything else is returned as it is. */
export function asSeconds(value: unknown): unknown {
  if (typeof value === 'string' && DURATION.test(value.trim())) return (parse(value.toLowerCase()) ?? 0) / 1000;
  return asNumber(value);
}
