/** A time that is negative or NaN would spin a timer or hold lines for ever. */
export function assertAmounts(
  operator: string,
  amounts: Readonly<Record<string, number | undefined>>,
  { orZero = false } = {},
): void {
  for (const [key, value] of Object.entries(amounts)) {
    if (value === undefined || (typeof value === 'number' && (value > 0 || (orZero && value === 0)))) continue;
    throw new TypeError(
      `${operator}: expected ${key} to be a number ${orZero ? 'from 0 up' : 'above 0'}, got ${value}`,
    );
  }
}
