export interface Check {
  /** A client's name, or a part of attend. */
  readonly subject: string;
  readonly status: 'ok' | 'warning' | 'problem';
  readonly detail: string;
  /** Null where all is well. */
  readonly fix: string | null;
}

export const ok = (subject: string, detail: string): Check => ({ subject, status: 'ok', detail, fix: null });

export function warning(subject: string, detail: string, fix: string): Check {
  return { subject, status: 'warning', detail, fix };
}

export function problem(subject: string, detail: string, fix: string): Check {
  return { subject, status: 'problem', detail, fix };
}
