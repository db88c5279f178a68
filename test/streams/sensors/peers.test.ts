import { NEVER } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { mailAnnouncer, peersSensor } from '../../../streams/sensors/peers.js';
import { SECOND, timeline } from '../../support/marbles.js';
import { observe, reading, valueNow } from '../../support/sensors.js';

const api = {
  key: '1',
  agentId: 1,
  worktree: '/shop',
  name: 'api',
  client: 'codex',
  where: '~/shop',
  sameProject: true,
  status: 'working',
};
const far = { ...api, key: '2', agentId: 2, worktree: '/far', name: 'far', sameProject: false };
const mail = (id, more = {}) => ({
  id,
  sentAt: 0,
  from: `s${id}`,
  channel: null,
  type: 'message',
  contentType: 'text',
  ...more,
});

function sessions(before, after, awaited) {
  const seen = observe(() =>
    peersSensor({
      peers: reading([
        [0, before],
        [1, after],
      ]),
      reader: () => ({ agentId: 9, worktree: '/shop', awaited }),
      changes: NEVER,
    }),
  );
  for (const line of seen) expect([line[3], line.at(-1)]).toEqual(['ambient', 'event']);
  return seen.filter((line) => line.length === 5).map(([, magnitude, text]) => [magnitude, text]);
}

function messages(entries) {
  const port = { unread: () => valueNow(entries) ?? [] };
  return observe(() => peersSensor({ peers: reading([[0, []]]), mail: port, changes: timeline(entries) }), {
    duration: 2000 * SECOND,
  });
}

describe('peers sensor', () => {
  it.each([
    [
      [],
      [api, far],
      [
        [3, 'peer session started: api (codex, ~/shop)'],
        [1, 'peer session started: far (codex, ~/shop)'],
      ],
    ],
    [
      [api, far],
      [],
      [
        [2, 'peer session exited: api'],
        [0.5, 'peer session exited: far'],
      ],
    ],
    [[api, far], [api, far].map((peer) => ({ ...peer, status: 'waiting' })), [[1.5, 'peer api is now waiting']]],
    [[api, far], [api, far].map((peer) => ({ ...peer, contextPercent: 81 })), [[2, 'peer api crossed 80% context']]],
    [[api], [{ ...api, name: 'renamed' }], []],
  ])('sessions: case %#', (before, after, expected) => {
    expect(sessions(before, after)).toEqual(expected);
  });

  it('under hooks, tells of comings and goings in its worktree alone, and of the status of those it awaits', () => {
    const other = { ...far, sameProject: true };
    const later = [api, other].map((peer) => ({ ...peer, status: 'waiting', contextPercent: 90 }));
    expect(sessions([], [api, other], [])).toEqual([[3, 'peer session started: api (codex, ~/shop)']]);
    expect(sessions([api, other], [], [])).toEqual([[2, 'peer session exited: api']]);
    expect(sessions([api, other], later, [])).toEqual([]);
    expect(sessions([api, other], later, [2])).toEqual([
      [1.5, 'peer far is now waiting'],
      [2, 'peer far crossed 80% context'],
    ]);
  });

  it('tells what one poll finds in the order that it happened', () => {
    const [early, late] = [
      { ...far, sameProject: true, startedAt: 1 },
      { ...api, key: '3', name: 'late', startedAt: 9 },
    ];
    const lines = sessions([api], [late, { ...api, status: 'waiting', heardAt: 5 }, early]);
    expect(lines.map(([, text]) => /far|api|late/.exec(text)[0])).toEqual(['far', 'api', 'late']);
  });

  it('weighs mail by its address, in the order sent, at the bell, once', () => {
    const unread = [mail(3), mail(4, { project: '/p' }), mail(1, { channel: 'open' }), mail(2, { channel: 'x' })];
    expect(messages([[5000, unread]])).toEqual([
      [5000, 4, 'message from s1 (on #open, channel:open:1)', 'message'],
      [5000, 5, 'message from s2 (on #x, channel:x:2)', 'message'],
      [5000, 7, 'message from s3 (to you, inbox:3)', 'message'],
      [5000, 7, 'message from s4 (to your project, inbox:4)', 'message'],
    ]);
  });

  it("counts a sender's further messages within 900 s for more", () => {
    const entries = [1, 2, 3, 4, 1000].map((s) => [
      s * SECOND,
      [mail(s, { from: 'api', channel: 'open', sentAt: s * SECOND })],
    ]);
    expect(messages(entries).map(([, magnitude]) => magnitude)).toEqual([4, 7, 10, 10, 4]);
  });

  it('prints nine or more as a count, once', () => {
    const unread = Array.from({ length: 12 }, (_, i) => mail(i, { channel: i < 9 ? 'open' : null }));
    expect(messages([[40 * SECOND, unread]])).toEqual([
      [40 * SECOND, 7, '12 new messages: 3 to you, 9 on #open (newest 40s ago) — run attend attention', 'message'],
    ]);
  });

  it('splits a long body over three lines, and offers again what stayed unread after a claim', () => {
    const received = mail(12, { content: 'word '.repeat(500) });
    const announce = mailAnnouncer({ unread: () => [received], claim: () => ({ received }) }, 0);
    const { lines } = announce(0)[0].claim();
    expect(lines.map((line) => /\(\d\/3\) (word ?){52}/.test(line))).toEqual([true, true, true]);
    expect(lines[2]).toContain('attend inbox inbox:12');
    expect([announce(1).length, announce(2).length]).toEqual([1, 0]);
  });
});
