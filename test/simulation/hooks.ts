// Plays the clients: each hook, what the client makes of its answer, and what that answer must hold.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { WAKE_TEXT } from '../../src/clients/hook-event.ts';
import { parseObject } from '../../src/system/json.ts';
import { claudeCall } from '../support/session.ts';
import type { SimulatedProcess } from '../support/simulated/process.ts';
import type { Player, World } from './world.ts';

/** Starts something, and returns what waits for its end and judges it. */
export type Action = (world: World) => { readonly process?: SimulatedProcess; finish?(): Promise<void> };

const EDITS = {
  claude: (file: string) => claudeCall('Write', { file_path: file }),
  codex: (file: string) => ({ tool_name: 'apply_patch', tool_input: { command: `*** Add File: ${file}\n` } }),
  gemini: (file: string) => ({ tool_name: 'write_file', tool_input: { file_path: file }, tool_response: {} }),
};

const CLAUDE_WAKE = `<task-notification>\n<system-reminder>${WAKE_TEXT}</system-reminder>`;

function hook(
  world: World,
  player: Player,
  event: string,
  fields: object,
  then: (output: string, isSure: boolean) => void,
) {
  const wasCalm = world.isCalm;
  const mayBeClaimed = world.box.machine.clock.monotonic < world.claimsLapseAt;
  const owed = event === 'stop' ? [] : world.unheardBy(player);
  const process = player.session.spawnHook(event, fields);
  return {
    process,
    async finish() {
      const { out } = await world.box.resultOf(process);
      const isSure = wasCalm && world.isCalm;
      world.hear(player, toModel(out), isSure);
      const missing = isSure && !mayBeClaimed ? owed.filter(({ heard }) => !heard) : [];
      then(out, isSure);
      if (player.status !== 'idle')
        assert(missing.length === 0, `a send was not in the next hook: ${missing.map(({ text }) => text)}`);
    },
  };
}

/** The user's line about a wake quotes the mail too. */
const toModel = (output: string): string => JSON.stringify({ ...parseObject(output), systemMessage: undefined });

/** A prompt's `block` cancels the turn, and a stop's continues it. */
const blocks = (output: string): boolean => ['block', 'deny'].includes(`${parseObject(output).decision}`);

export function prompt(world: World, player: Player, { isWake = false } = {}): ReturnType<Action> {
  const wake = player.session.kind === 'claude' ? CLAUDE_WAKE : WAKE_TEXT;
  world.note(`${player.name} ${isWake ? 'wakes' : 'is prompted'}`);
  player.isRung = false;
  return hook(world, player, 'prompt', { prompt: isWake ? wake : 'go on' }, (output, isSure) => {
    if (blocks(output)) player.status = 'idle';
    else player.status = isSure ? 'working' : 'unsure';
  });
}

export function tools(world: World, player: Player): ReturnType<Action> {
  const edit = { file: world.token('f'), isOwed: false, wasStored: false };
  world.edits.push(edit);
  world.note(`${player.name} edits ${edit.file}`);
  const started = hook(world, player, 'tools', EDITS[player.session.kind](edit.file), (_output, isSure) => {
    edit.isOwed = started.process.code === 0;
    if (isSure) player.status = 'working';
  });
  return started;
}

export function stop(world: World, player: Player): ReturnType<Action> {
  world.note(`${player.name} stops`);
  player.status = 'unsure';
  return hook(world, player, 'stop', {}, (output, isSure) => {
    if (blocks(output)) player.status = isSure ? 'working' : 'unsure';
    else {
      player.status = 'idle';
      armWaiter(world, player);
    }
  });
}

function armWaiter(world: World, player: Player): void {
  if (player.session.kind !== 'claude' || player.waiter?.isAlive) return;
  player.waiter = player.session.spawnHook('stop', {}, '--wait');
  player.waiter.exited.then((code) => code === 2 && world.ring(player));
}

/** Whatever the session would do next. */
export function nextHook(world: World, player: Player): ReturnType<Action> {
  if (player.status === 'idle') return prompt(world, player, { isWake: player.isRung });
  return (world.random() < 0.6 ? tools : stop)(world, player);
}

/** Runs a tools hook in a new Node on a copy of the store, and then through the launcher. */
export async function compareAnswers(world: World, player: Player): Promise<void> {
  const { box } = world;
  const { session } = player;
  const copy = join(box.home, 'copy');
  world.note(`${player.name}'s hook is answered by a new Node and by the watcher`);
  mkdirSync(join(copy, 'attend'), { recursive: true });
  for (const file of readdirSync(box.state, { withFileTypes: true }))
    if (file.isFile() && !file.name.endsWith('-shm'))
      copyFileSync(join(box.state, file.name), join(copy, 'attend', file.name));
  const { detached } = box.machine;
  box.machine.detached = async () => 0;
  const inNode = session.spawn(`XDG_STATE_HOME=${copy} attend hook ${session.kind}`, session.payload('tools'));
  const started = hook(world, player, 'tools', {}, () => {
    player.status = 'working';
  });
  await started.finish();
  box.machine.detached = detached;
  rmSync(copy, { recursive: true });
  assert.equal(
    started.process.out,
    inNode.out,
    `the watcher said ${started.process.out}\nand a new Node ${inNode.out}`,
  );
}
