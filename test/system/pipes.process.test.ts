import { closeSync, constants, createWriteStream, mkdirSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CallInput } from '../../src/host/node/call-input.js';
import { listen } from '../../src/host/node/pipes-listener.js';
import { sandbox } from '../support/index.js';

const BOTH_ENDS = constants.O_RDWR | constants.O_NONBLOCK;
const callOf = (...fields) => Buffer.from([fields.length + 1, ...fields, ''].join('\0'));

function pipeAt(box, path) {
  box.sh(`mkfifo '${path}'`);
  const descriptor = openSync(path, BOTH_ENDS);
  onTestFinished(() => closeSync(descriptor));
  return (bytes) => writeSync(descriptor, bytes);
}

function callPipe() {
  const box = sandbox();
  const path = join(box.home, 'in');
  const write = pipeAt(box, path);
  const input = new CallInput(openSync(path, BOTH_ENDS));
  onTestFinished(() => input.close());
  return { path, write, input };
}

describe("a launcher's call", () => {
  const call = callOf('claude', '', 'é');

  it.each([0, 1, call.length - 2, call.length])('is read whole if %i bytes of it have come at first', async (early) => {
    const { write, input } = callPipe();
    write(call.subarray(0, early));
    const fields = input.fields(10_000);
    write(call.subarray(early));
    expect(await fields).toEqual(['claude', '', 'é']);
  });

  it('may be larger than its pipe', async () => {
    const { path, input } = callPipe();
    const payload = 'é'.repeat(500_000);
    createWriteStream(path).end(callOf('claude', payload));
    expect(await input.fields(10_000)).toEqual(['claude', payload]);
  });

  it('is given up if the rest never comes', async () => {
    const { write, input } = callPipe();
    write(call.subarray(0, 5));
    await expect(input.fields(1)).rejects.toThrow('the launcher fell silent');
  });
});

it('a watcher takes a call whose line in a long queue spans two reads', async () => {
  const box = sandbox();
  const [queue, calls] = [join(box.home, 'queue'), join(box.home, 'calls')];
  mkdirSync(calls);
  box.write('~/calls/123', '');
  pipeAt(box, join(calls, '123.stored'));
  pipeAt(box, join(calls, '123.in'))(callOf('claude', '1', '/', 'the payload'));
  pipeAt(box, queue)(`${'0\n'.repeat(2047)}123\n`);
  const payloads = [];
  const listener = await listen(queue, calls, ({ payload, finish }) => {
    payloads.push(payload);
    finish('declined');
  });
  await expect.poll(() => payloads).toEqual(['the payload']);
  await listener.close();
});
