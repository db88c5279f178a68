import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/sandbox.ts';
import { claudeCall } from '../support/session.ts';
import { query, watchersReady } from '../support/watchers.ts';
import { claudeIn } from './claude.ts';
import { contentOf, largeWorktrees, pathOf, WORKTREES } from './large.ts';
import { inSandbox, median, range, report } from './measure.ts';

// A model takes about this long over its next edit, at the least.
const EDIT_GAP = 1000;
// One agent's warnings are 3 s apart by design, so these come between two edits that conflict.
const HARMLESS_EDITS = 2;
const PEER_EDIT_GAP = 1300;
const OWN_FILES = 50;

/** Ten hooked sessions. One makes edit after edit, of which every third conflicts with a peer's, while the peers edit too. */
export const warning = (edits = 20) =>
  inSandbox(async (box) => {
    const trees = await largeWorktrees(box);
    const peerOf = (n) => 1 + (n % (WORKTREES - 1));
    const write = (t, file) => box.write(`${trees[t]}/${pathOf(file)}`, contentOf(file, 5, `w${t}`));
    for (const t of range(WORKTREES)) for (const n of range(OWN_FILES)) write(t, 5000 + t * 1000 + n);
    for (const n of range(edits)) write(peerOf(n), n);

    const claude = claudeIn(box);
    const sessions = [];
    for (const [t, cwd] of trees.entries()) sessions.push(await claude.open(`w${t}`, cwd));
    for (const session of sessions) await session.prompt();
    await watchersReady(box);
    await sleep(5000);
    const edit = (t, file) => sessions[t].hook('PostToolBatch', claudeCall('Edit', { file_path: write(t, file) }));

    let isDone = false;
    async function peersWork() {
      for (let n = 0; !isDone; n++) {
        const t = peerOf(n * 4);
        await Promise.all([edit(t, 5000 + t * 1000 + OWN_FILES + n), sleep(PEER_EDIT_GAP)]);
      }
    }
    const peers = peersWork();
    const delays = [];
    try {
      for (const n of range(edits)) {
        const line = `changed ${pathOf(n)}:6, which you also changed`;
        const sql = `SELECT 1 FROM notices WHERE text LIKE '%(worktree ../w${peerOf(n)}, %${line}%'`;
        const started = performance.now();
        await edit(0, n);
        await until(
          () => sessions[0].heard.includes(line) || query(box, sql).length > 0,
          () => line,
        );
        delays.push(performance.now() - started);
        await sessions[0].hook('PostToolBatch', claudeCall('Grep', { pattern: 'line' }));
        if (!sessions[0].heard.includes(line)) throw new Error(`the next hook did not say "${line}"`);
        await sleep(EDIT_GAP);
        for (const k of range(HARMLESS_EDITS)) {
          await edit(0, 5000 + OWN_FILES + n * HARMLESS_EDITS + k);
          await sleep(EDIT_GAP);
        }
      }
    } finally {
      isDone = true;
      await peers;
    }
    const slowest = { value: Math.max(...delays), detail: `median ${median(delays).toFixed(0)} ms` };
    report(`edit to conflict warning, slowest of ${edits}`, slowest, ' ms', { atMost: 1000 });
  });
