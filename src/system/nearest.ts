import { distance } from 'fastest-levenshtein';

/** The candidates that `word` could be a slip for, nearest first. */
export function nearest(word: string, candidates: readonly string[]): string[] {
  const typed = word.toLowerCase().slice(0, 100);
  return candidates
    .map((candidate) => ({ candidate, lower: candidate.toLowerCase() }))
    .map(({ candidate, lower }) => ({ candidate, edits: distance(typed, lower), part: lower.includes(typed) }))
    .filter(({ edits, part }) => part || edits <= Math.max(2, typed.length / 3))
    .sort((a, b) => a.edits - b.edits)
    .map(({ candidate }) => candidate);
}
