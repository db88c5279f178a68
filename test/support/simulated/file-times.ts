// The kernel stamps files with the real time, and nothing can set a ctime. So, for the files of a simulated machine,
// `statSync` and `lstatSync` give the simulated time at which each stamp was made.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { statSync, lstatSync } = fs;
const translators = new Set<FileTimes>();

interface Period {
  readonly after: number;
  readonly now: number;
}

export class FileTimes {
  readonly #root: string;
  readonly #probe: number;
  /** What the simulated clock read after each real stamp, oldest first. */
  readonly #periods: Period[] = [];

  constructor(root: string, now: number) {
    this.#root = root;
    this.#probe = fs.openSync(`${root}.clock`, 'w');
    fs.unlinkSync(`${root}.clock`);
    this.#periods.push({ after: this.#stamp() - 1000, now });
    translators.add(this);
  }

  moved(now: number): void {
    this.#periods.push({ after: this.#stamp(), now });
  }

  /** The kernel's clock is coarse. Until it has ticked, a new file would seem to be of the period before. */
  awaitTick(): void {
    const after = this.#periods.at(-1)?.after ?? 0;
    while (this.#stamp() <= after);
  }

  owns(path: string): boolean {
    return path.startsWith(this.#root);
  }

  /** A time that someone set by hand stays as it is. */
  translate(stamp: number): number {
    const period = this.#periodOf(stamp);
    if (!period || stamp > Date.now() + 1000) return stamp;
    // The fraction keeps the stamps of one period apart and in order. It starts above 0, or the sum would round it away.
    const elapsed = stamp - period.after;
    return period.now - 1 + (elapsed + 1) / (elapsed + 200);
  }

  close(): void {
    if (translators.delete(this)) fs.closeSync(this.#probe);
  }

  /** The last that began before the stamp. A long test has thousands, and asks most about its oldest files. */
  #periodOf(stamp: number): Period | undefined {
    let low = 0;
    for (let high = this.#periods.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.#periods[middle] as Period).after < stamp) low = middle + 1;
      else high = middle;
    }
    return this.#periods[low - 1];
  }

  #stamp(): number {
    fs.futimesSync(this.#probe, 0, 0);
    return fs.fstatSync(this.#probe).ctimeMs;
  }
}

function translating(stat: typeof statSync): typeof statSync {
  return ((path: fs.PathLike, options?: fs.StatSyncOptions) => {
    const stats = stat(path, options);
    const times = stats && !options?.bigint && [...translators].find((each) => each.owns(`${path}`));
    if (!times) return stats;
    stats.mtimeMs = times.translate(Number(stats.mtimeMs));
    stats.ctimeMs = times.translate(Number(stats.ctimeMs));
    stats.birthtimeMs = times.translate(Number(stats.birthtimeMs));
    return stats;
  }) as typeof statSync;
}

Object.assign(fs, { statSync: translating(statSync), lstatSync: translating(lstatSync) });
syncBuiltinESMExports();
