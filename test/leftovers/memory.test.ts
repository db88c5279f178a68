import { expect, it } from 'vitest';
import { clientSession, sandbox } from '../support/simulated/index.ts';

const GB = 2 ** 30;
const POLL_AT_REST = 125_000;
const pool = (free, more = {}) => ({ name: 'machine', total: 16 * GB, available: free * GB, has: () => true, ...more });

function notifying() {
  const box = sandbox();
  box.program('notifier', `echo "$1 | $2" >> ${box.home}/notified`);
  box.write('~/notified', '');
  box.config('notify: { command: [notifier] }');
  return { box, notified: () => box.sh('cat ~/notified').split('\n').filter(Boolean) };
}

it('tells the person once for all projects, the owners once, and both again only after a recovery', async () => {
  const { box, notified } = notifying();
  box.sh('git init -q ~/blog');
  const api = await clientSession(box, 'claude', { memory: 7 * GB }).begin('api');
  const blog = await clientSession(box, 'claude', { cwd: `${box.home}/blog` }).begin('blog');
  const small = await clientSession(box).begin('small');
  const tsc = box.process('tsc --watch', { parent: api.client, memory: 5 * GB });
  box.process('hugo', { parent: undefined, memory: GB, env: { CLAUDE_CODE_SESSION_ID: blog.id } });
  box.process('firefox', { memory: 3 * GB });
  box.process('cat', { parent: small.client });
  async function heardAt(free) {
    box.machine.memory = [pool(free)];
    await box.advance(POLL_AT_REST);
    const heard = [];
    for (const session of [api, blog, small])
      heard.push((await session.tools()).text.match(/your session runs [^)]+/)?.[0]);
    return heard.filter(Boolean);
  }

  const owners = [`your session runs tsc (pid ${tsc.pid}, 5 GB`, expect.stringContaining('hugo')];
  expect(await heardAt(1)).toEqual(owners);
  expect(await heardAt(0.5)).toEqual([]);
  expect(notified()).toEqual([
    'attend: this machine is low on memory | this machine: only 1 GB of 16 GB of memory is free. Largest: tsc 5 GB (api), firefox 3 GB, hugo 1 GB (blog)',
  ]);
  expect(await heardAt(8)).toEqual([]);
  expect(await heardAt(1)).toEqual(owners);
  expect(notified()).toHaveLength(2);
});

it("counts a cgroup's limit and only its processes, and takes back what was not heard in time", async () => {
  const { box, notified } = notifying();
  const api = await clientSession(box).begin('api');
  box.process('tsc', { parent: api.client, memory: GB });
  const outside = box.process('firefox', { memory: 3 * GB });
  const cgroup = (free) => pool(free, { name: 'cgroup 7', total: 2 * GB, has: (pid) => pid !== outside.pid });
  box.machine.memory = [pool(8), cgroup(0.125)];
  await box.advance(POLL_AT_REST + 10_000);
  expect(notified()).toEqual([
    expect.stringMatching(/only 128 MB of 2 GB of memory is free. Largest: tsc 1 GB \(api\)$/),
  ]);
  box.machine.memory = [pool(8), cgroup(1)];
  await box.advance(POLL_AT_REST);
  expect((await api.tools()).text).not.toContain('memory');
});
