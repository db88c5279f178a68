import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { clientSession, until } from '../../support/index.ts';
import { linked, server } from './fleet.ts';

it('notifies the user once on each machine, with a watcher or without', async () => {
  const boxes = await linked(await server(), { laptop: [], build: [] });
  for (const box of boxes) {
    const notifier = box.write('~/bin/tell', '#!/bin/sh\necho "$2" >> "$HOME/told"\n', 0o755);
    box.write('~/told', '');
    box.config(`notify: { command: [${notifier}] }`);
  }
  const told = () => boxes.map((box) => readFileSync(`${box.home}/told`, 'utf8'));
  const [laptop, build] = boxes;
  await clientSession(build, 'codex').begin('api');
  build.sh('attend send --agent api --to user deployed');
  await until(() => told().every(Boolean));
  await until(() => laptop.json('peers').peers.some(({ name, status }) => name === 'api@build' && status === 'idle'));
  expect(laptop.json('doctor').checks.filter(({ subject }) => subject === 'link')).toMatchObject([{ status: 'ok' }]);
  expect(told()).toEqual(['api@build: deployed\n', 'api: deployed\n']);
});
