import { userInfo } from 'node:os';
import type { Store } from '../../store/store.js';
import { type Agent, agentById, agentNamed, checkedAgentName, ensureAgent, markSeen } from './agents.js';
import { enclosingSession } from './enclosing-session.js';
import { keyOf, MAX_NAME } from './names.js';

/** The person's address, whatever their login name. */
export const USER = 'user';

/** Who is speaking: the name given, else the enclosing session, else $ATTEND_AGENT, else the person. */
export function identify(store: Store, name?: string): Agent {
  const session = name === undefined ? enclosingSession(store) : undefined;
  if (!session) return ensureAgent(store, speakerName(store, name ?? (process.env.ATTEND_AGENT || loginName())));
  const agent = agentById(store, session.agentId);
  markSeen(store, agent);
  return agent;
}

export const isPerson = ({ name }: Pick<Agent, 'name'>): boolean => keyOf(name) === keyOf(loginName());

export const meansPerson = (name: string): boolean => keyOf(name) === USER || isPerson({ name });

/** The person can be written to before their first command. */
export function thePerson(store: Store): Agent {
  return agentNamed(store, loginName()) ?? ensureAgent(store, loginName());
}

/** Release 1 let an agent be named `user`. It still reads its mail and speaks under that name. */
function speakerName(store: Store, name: string): string {
  return keyOf(checkedAgentName(name)) === USER && !agentNamed(store, name) ? loginName() : name;
}

export function loginName(): string {
  const login = process.env.USER || process.env.LOGNAME || accountName();
  return login.replace(/^[^\w]|[^\w.@-]|^attend$/gi, (text) => `_${text.length > 1 ? text : ''}`).slice(0, MAX_NAME);
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return `uid-${process.getuid?.()}`;
  }
}
