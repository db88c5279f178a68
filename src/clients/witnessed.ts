// A sandboxed agent may write the store, so no row may choose the environment or the folder of a program that attend
// runs. Hooks run outside the sandbox, and note both in the data folder, which the agent cannot write.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY } from '../../streams/sensor.js';
import { type Environment, type Host, perHost } from '../host/host.js';
import { dataPath, shortHash } from '../host/paths.js';
import { listFolder, modifiedAt, readText, removeFile, statOf } from '../system/files.js';
import { parseObject } from '../system/json.js';
import { locate, type Place, worktreesOf } from '../system/place.js';
import type { Session } from './session.js';

const VARIABLES_KEPT_FOR = 30 * DAY;

const recordsIn = (host: Host): string => dataPath(host, 'run', 'witnessed');
const folderRecord = (host: Host, folder: string): string => join(recordsIn(host), `folder-${shortHash(folder)}`);
const sessionRecord = (host: Host, { harness, sessionId }: Session): string =>
  join(recordsIn(host), `session-${shortHash(`${harness} ${sessionId}`)}`);
const programRecord = (host: Host, session: Session): string => `${sessionRecord(host, session)}-program`;

/** What this process has noted, so that most hooks touch no file. */
const noted = perHost(() => new Map<string, string>());
const notedFolders = perHost(() => new Set<string>());

function note(host: Host, path: string, text: string, afresh: boolean): void {
  if (!afresh && noted(host).get(path) === text) return;
  noted(host).set(path, text);
  try {
    if (readText(path) === text) return;
    mkdirSync(recordsIn(host), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.${host.pid}`, text, { mode: 0o600 });
    renameSync(`${path}.${host.pid}`, path);
  } catch {
    // The hook must still deliver. A sensor that needs the record says that it is missing.
  }
}

/** Notes where a hook ran. `afresh` looks at the disk, in case a record has been removed. */
export function witnessPlace(host: Host, { project, worktree }: Place, afresh = false): void {
  for (const folder of [project, worktree]) {
    if (afresh || !notedFolders(host).has(folder)) note(host, folderRecord(host, folder), folder, true);
    notedFolders(host).add(folder);
  }
}

/** `variables` is JSON. */
export function witnessVariables(host: Host, session: Session, variables: string, afresh = false): void {
  note(host, sessionRecord(host, session), variables, afresh);
}

export function witnessedVariables(host: Host, session: Session): Environment | undefined {
  const text = readText(sessionRecord(host, session));
  return text === undefined ? undefined : (parseObject(text) as Environment);
}

/** Notes the executable of the session's client, which may not be on the PATH. */
export function witnessProgram(host: Host, session: Session, program: string): void {
  note(host, programRecord(host, session), program, true);
}

/** Nothing once an update has removed it. */
export function witnessedProgram(host: Host, session: Session): string | undefined {
  const program = readText(programRecord(host, session));
  return program && statOf(program) ? program : undefined;
}

/** Throws unless a hook has run in this worktree, or in a project whose repository lists it. */
export function assertWitnessed(host: Host, { project, worktree }: Place): void {
  const isNoted = (folder: string): boolean => readText(folderRecord(host, folder)) === folder;
  if (isNoted(project) && (isNoted(worktree) || worktreesOf(locate(project)).includes(worktree))) return;
  throw new Error(`not run in ${worktree}, since ${recordsIn(host)} has no record of a hook there`);
}

export function forgetWitnessed(host: Host): void {
  for (const name of listFolder(recordsIn(host))) {
    const path = join(recordsIn(host), name);
    const isOld = host.now() - modifiedAt(path) > VARIABLES_KEPT_FOR;
    try {
      if (isOld && !(name.startsWith('folder-') && statOf(readText(path) ?? ''))) removeFile(path);
    } catch {
      // A sandbox may refuse it. A watcher cleans up too.
    }
  }
}
