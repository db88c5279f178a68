import { join } from 'node:path';
import { oneLine, shorten } from '../../../operators/text.js';
import { messageOf, someOf } from '../../../streams/format.js';
import { MINUTE } from '../../../streams/sensor.js';
import { keepIgnoringSignals } from '../../host/inherited.js';
import { updateHold } from '../../sharing/holds.js';
import { runKept } from '../../sharing/locks/keeper.js';
import { lockName, placeOfLocks, takeLock } from '../../sharing/locks/locks.js';
import { environmentInside } from '../../sharing/locks/nesting.js';
import { checkedSlots } from '../../sharing/locks/slots.js';
import { bellFolder } from '../../store/bells.js';
import { InputError } from '../../system/errors.js';
import { type Command, type Context, timeoutOf } from '../command.js';
import { withAgent } from '../with-agent.js';

const DEFAULT_WAIT = 10 * MINUTE;
const SHOWN_OF_PROGRAM = 80;

export const lock: Command<{ wait?: string; user?: boolean; slots?: string }> = {
  usage: 'lock <name> <command...>',
  summary: 'run a command while holding a lock',
  examples: ['attend lock db -- npm test', 'attend lock build --slots 2 -- make'],
  manual: 'sharing.md#locks',
  options: {
    '--wait <time>': 'wait at most this long for the lock (default 10m)',
    '--user': 'one lock for all of your projects',
    '--slots <n>': 'admit this many commands at once (default 1)',
  },
  json: false,
  details: 'Put -- before the command. The exit code is that of the command, or 3 after a timeout or a deadlock.',
  quick: true,
  async run({ host, diagnose, giveUp, here }, [given = '', ...command], options) {
    keepIgnoringSignals(host);
    // Without the dashes, a flag of the command could be taken for one of attend's, or its first word for the name.
    if (host.args.at(-command.length - 1) !== '--')
      throw new InputError('put -- between the name and the command: attend lock NAME -- COMMAND');
    if (!/^[^-]/.test(command[0] ?? ''))
      throw new InputError(`expected a command after --, got ${JSON.stringify(command[0]?.slice(0, 80))}`);
    const name = lockName(given);
    const timeout = options.wait === undefined ? DEFAULT_WAIT : timeoutOf(options.wait);
    const slots = slotsGiven(options.slots ?? '1');
    const place = here();

    return withAgent(host, options, async (store, me) => {
      const held = await takeLock(store, me, {
        name,
        slots,
        user: options.user,
        place: placeOfLocks(store, place),
        command: programOf(command),
        timeout,
        onBlocked: (reason) => diagnose(`waiting: ${reason}`),
      });
      if ('reason' in held) return giveUp(held.reason, `the command was not run: ${held.detail}`);
      try {
        return await runKept(host, {
          command,
          env: environmentInside(host, held.id),
          lifeline: held.lifeline,
          bell: join(bellFolder(host), 'sharing'),
          onProcesses: (stamps) => record(diagnose, () => updateHold(store, held.id, { process: stamps.join('\n') })),
          onLingering: (pids) =>
            diagnose(`lock ${name} is held until the rest of the command has ended: pid ${someOf(pids.map(String))}`),
        });
      } finally {
        record(diagnose, held.release);
      }
    });
  },
};

const slotsGiven = (text: string): number => checkedSlots(/^\d+$/.test(text) ? Number(text) : text, '--slots');

/** Arguments may hold secrets. So may the first word, if it is a whole command line or sets a variable by mistake. */
function programOf([first = '']: readonly string[]): string | undefined {
  const [program = ''] = oneLine(first).split(' ');
  return program.includes('=') ? undefined : shorten(program, SHOWN_OF_PROGRAM);
}

/** The lifeline keeps and ends the lock by itself, so trouble with the store must not cost the command's exit code. */
function record(diagnose: Context['diagnose'], change: () => unknown): void {
  try {
    change();
  } catch (error) {
    diagnose(`the lock's record was not updated: ${messageOf(error)}`);
  }
}
