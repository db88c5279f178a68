import { userInfo } from 'node:os';
import { type Agent, ensureAgent } from '../store/agents.js';
import { MAX_NAME } from '../store/names.js';
import type { Store } from '../store/store.js';

export function identify(store: Store, name?: string): Agent {
  return ensureAgent(store, name ?? (process.env.ATTEND_AGENT || loginName()));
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
