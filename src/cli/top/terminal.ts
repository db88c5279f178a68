import { createLogUpdate } from 'log-update';
import {
  combineLatest,
  defer,
  filter,
  finalize,
  fromEvent,
  map,
  NEVER,
  type OperatorFunction,
  startWith,
  takeUntil,
  tap,
} from 'rxjs';
import type { Screen } from './frame.js';

const [ENTER_SCREEN, LEAVE_SCREEN, CLEAR] = ['\x1b[?1049h', '\x1b[?1049l', '\x1b[2J\x1b[H'];
// In raw mode, Ctrl-C and Ctrl-D are keys like any other.
const QUIT_KEYS = ['q', 'Q', '\x03', '\x04'];

/** Draws frames on a screen of its own until a key says to quit, and leaves the terminal as it was. */
export function fullScreen<T>(frameOf: (state: T, screen: Screen) => string): OperatorFunction<T, unknown> {
  const { stdin, stdout } = process;
  return (states) =>
    defer(() => {
      const draw = createLogUpdate(stdout);
      stdout.write(ENTER_SCREEN);
      if (stdin.isTTY) stdin.setRawMode(true);
      const keys = stdin.isTTY ? fromEvent(stdin, 'data').pipe(map(String)) : NEVER;
      const screens = fromEvent(stdout, 'resize').pipe(
        startWith(0),
        // A resize rewraps what is on the screen, so nothing of it can be drawn over.
        tap(() => {
          draw.clear();
          stdout.write(CLEAR);
        }),
        map(() => ({ columns: stdout.columns || 80, rows: (stdout.rows || 24) - 1 })),
      );
      return combineLatest([states, screens]).pipe(
        tap(([state, screen]) => draw(frameOf(state, screen))),
        takeUntil(keys.pipe(filter((typed) => QUIT_KEYS.some((key) => typed.includes(key))))),
        finalize(() => {
          draw.done();
          stdout.write(LEAVE_SCREEN);
          if (stdin.isTTY) stdin.setRawMode(false).pause();
        }),
      );
    });
}
