import type { Observation } from '../operators/observation.js';

export interface Actor {
  readonly name: string;
  /** It is the agent that this watcher works for. */
  readonly own: boolean;
}

/** What a hook reported. It happened after `since`, the hook before, and no later than `at`. */
export interface Activity extends Actor {
  readonly kind: 'read' | 'edit' | 'command';
  /** A path in the worktree, or one step of a command (see `CommandGist`). */
  readonly subject: string;
  readonly since: number;
  readonly at: number;
}

export function during<T extends Activity>(activity: readonly T[], time: number): T[] {
  return activity.filter(({ since, at }) => since <= time && time <= at + 1);
}

/** Nobody, if the activity are those of several. */
export function soleActor(activity: readonly Actor[]): Actor | undefined {
  const [first] = activity;
  return first && activity.every(({ name }) => name === first.name) ? { name: first.name, own: first.own } : undefined;
}

/** Who changed a file at that time: whoever edited it then, or else whoever ran a command that could have. */
export function authorOf(activity: readonly Activity[], file: string, changedAt: number): Actor | undefined {
  const then = during(activity, changedAt);
  const edits = then.filter(({ kind, subject }) => kind === 'edit' && subject === file);
  return soleActor(edits.length > 0 ? edits : then.filter(({ kind }) => kind === 'command'));
}

/** The agent's own goes to the journal only, and a peer's is signed. */
export function signed({ magnitude, text, ambient }: Observation, actor: Actor | undefined): Observation {
  const signature = actor && !actor.own ? ` (by ${actor.name})` : '';
  return { magnitude, text: text + signature, ...(ambient && { ambient }), ...(actor?.own && { own: true }) };
}
