import { OPEN } from '../../streams/message.js';
import { type Agent, agentNamed } from '../sessions/agents.js';
import { meansPerson, thePerson } from '../sessions/identity.js';
import { followRename } from '../store/projects.js';
import type { Store } from '../store/store.js';
import { currentFolder } from '../system/current-folder.js';
import { InputError } from '../system/errors.js';
import { statOf } from '../system/files.js';
import { nearest } from '../system/nearest.js';
import { expandPath } from '../system/paths.js';
import { locate } from '../system/place.js';
import { channelName } from './channels.js';

export type Address = { readonly agent: Agent } | { readonly project: string } | { readonly channel: string };

export interface AddressOptions {
  /** An agent's name, `user` for the person, or the path of a project. */
  readonly to?: string;
  readonly channel?: string;
}

/** With neither a recipient nor a channel, a message goes to #open. */
export function resolveAddress(store: Store, { to, channel }: AddressOptions, cwd?: string): Address {
  if (to !== undefined && channel !== undefined) throw new InputError('give --to or --channel, not both');
  if (to === undefined || to.startsWith('#')) return { channel: channelName(to ?? channel ?? OPEN) };
  if (!to.includes('/') && !/^\.\.?$/.test(to)) return { agent: recipientNamed(store, to) };
  const folder = expandPath(to, /^[/~]/.test(to) ? '/' : (cwd ?? currentFolder()));
  if (!statOf(folder)?.isDirectory())
    throw new InputError(`there is no folder ${folder}: give a project's path or an agent's name`);
  const place = locate(folder);
  followRename(store, place);
  return { project: place.project };
}

export function recipientNamed(store: Store, name: string): Agent {
  const agent = meansPerson(name) ? thePerson(store) : agentNamed(store, name);
  if (agent) return agent;
  const names = store.all<{ name: string }>('SELECT name FROM agents ORDER BY seen_at DESC').map(({ name }) => name);
  const near = nearest(name, names).slice(0, 5);
  const hint = near.length > 0 ? `did you mean ${near.join(' or ')}?` : 'attend peers lists those that are live';
  throw new InputError(`no agent is named ${JSON.stringify(name.slice(0, 80))}, so nothing was sent; ${hint}`);
}
