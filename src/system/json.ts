// Other programs' payloads and files grow and change. These read the fields that attend needs and ignore the rest.

export type Json = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});
export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

export function numberOf(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

/** A whole number that is not negative, such as a count of tokens. */
export function countOf(value: unknown): number | undefined {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

/** An empty object for anything that is not one, such as a file caught in the middle of a write. */
export function parseObject(text: string | undefined): Json {
  try {
    return objectOf(JSON.parse(text?.trim() ?? ''));
  } catch {
    return {};
  }
}

export const timeOf = (value: unknown): number => Date.parse(textOf(value) ?? '') || 0;
