import { basename } from 'node:path';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { oneLine } from '../../../operators/text.js';
import { age, plural } from '../../../streams/format.js';
import { MINUTE } from '../../../streams/sensor.js';
import type { Overlap } from '../../watcher/overlap/survey.js';
import { paint, type Style } from '../colour.js';
import { overlapCells } from '../overlap-text.js';
import { fitted } from '../table.js';
import { type Happening, needsPerson, type Overview, type Row } from './overview.js';

export interface Screen {
  readonly columns: number;
  readonly rows: number;
}

type Cell = readonly [text: string, style?: Style];

const HEAD = ['AGENT', 'CLIENT', 'PROJECT', 'BRANCH', 'STATE', 'CONTEXT', 'CACHE', 'MAIL'];
const WIDE = 110;
const MAX_NAME_WIDTH = 28;
const STATE_STYLES: Readonly<Record<Row['status'], Style | undefined>> = {
  permission: 'red',
  stalled: 'red',
  idle: 'yellow',
  waiting: 'cyan',
  working: 'green',
  watching: 'dim',
};

export function frame(
  { agents, latest }: Overview,
  conflicts: readonly Overlap[],
  screen: Screen,
  now: number,
): string {
  const { columns, rows } = screen;
  const lines = [headline(agents, conflicts.length), ''];
  const room = (): number => rows - lines.length;

  if (agents.length === 0) lines.push('No agent is live. Run attend init, then start one.');
  else lines.push(...clipped(agentLines(agents, columns, now), room()));
  if (conflicts.length > 0 && room() > 2) {
    const cells = conflicts
      .map(overlapCells)
      .map(([place, ours, theirs]): Cell[] => [[place, 'red'], [ours], ['↔', 'dim'], [theirs]]);
    const share = Math.max(1, Math.floor((room() - 2) / (latest.length > 0 ? 2 : 1)));
    lines.push('', paint('bold', 'CONFLICTS'), ...clipped(grid(cells, columns, 2), share));
  }
  if (latest.length > 0 && room() > 2) {
    lines.push('', paint('bold', 'LATEST'), ...latestLines(latest.slice(0, room() - 2), columns, now));
  }
  return lines
    .slice(0, rows)
    .map((line) => truncate(line, columns))
    .join('\n');
}

function headline(agents: readonly Row[], conflicts: number): string {
  const needy = agents.filter(needsPerson).length;
  const working = agents.filter(({ status }) => status === 'working').length;
  return [
    `${paint('bold', 'attend')}  ${plural(agents.length, 'agent')}`,
    ...(working > 0 ? [`${working} working`] : []),
    ...(needy > 0 ? [paint('red', `${needy} need${needy === 1 ? 's' : ''} you`)] : []),
    ...(conflicts > 0 ? [paint('red', plural(conflicts, 'conflict'))] : []),
  ].join(' · ');
}

function agentLines(agents: readonly Row[], columns: number, now: number): string[] {
  const wide = columns >= WIDE;
  const cells = agents.map((row): Cell[] => [
    [truncate(oneLine(row.name), MAX_NAME_WIDTH), needsPerson(row) ? 'bold' : undefined],
    [row.harness ?? '-', 'dim'],
    [truncate(oneLine(basename(row.project)), wide ? MAX_NAME_WIDTH : 9)],
    [row.branch ?? '-'],
    [
      row.status === 'waiting' ? `${wide ? 'waiting on' : 'waits:'} ${row.waitingOn.join(', ')}` : row.status,
      STATE_STYLES[row.status],
    ],
    contextCell(row.contextPercent, wide ? 12 : 4),
    cacheCell(row.cacheWarmUntil, now),
    [`${row.unread ?? 'n/a'}`.replace(/^0$/, '·').padStart(4), row.unread ? 'yellow' : 'dim'],
  ]);
  return grid([HEAD.map((title) => [title, 'bold']), ...cells], columns, wide ? 2 : 1);
}

function contextCell(percent: number | null, length: number): Cell {
  if (percent === null) return ['-', 'dim'];
  const full = Math.min(length, Math.round((percent / 100) * length));
  const warning = percent >= 65 ? 'yellow' : undefined;
  return [`${'█'.repeat(full).padEnd(length, '░')}${`${percent}%`.padStart(5)}`, percent >= 83 ? 'red' : warning];
}

function cacheCell(warmUntil: number | null, now: number): Cell {
  if (warmUntil === null || warmUntil <= now) return [(warmUntil === null ? '-' : 'cold').padStart(5), 'dim'];
  return [age(warmUntil - now).padStart(5), warmUntil - now < 10 * MINUTE ? 'yellow' : undefined];
}

function latestLines(latest: readonly Happening[], columns: number, now: number): string[] {
  const name = (text: string): string => truncate(oneLine(text), Math.max(8, Math.floor(columns / 5)));
  const who = ({ agent, to }: Happening): string => (to ? `${name(agent)} → ${name(to)}` : name(agent));
  const width = Math.max(...latest.map((one) => stringWidth(who(one))));
  return latest.map((one) => {
    const label = padded(paint(one.to ? 'cyan' : 'dim', who(one)), width);
    return `${paint('dim', age(now - one.at).padStart(3))}  ${label}  ${oneLine(one.text)}`;
  });
}

/** The widest columns give way first. */
function grid(rows: readonly (readonly Cell[])[], columns: number, gap: number): string[] {
  const texts = rows.map((row) => row.map(([text]) => /^ */.exec(text)?.[0] + oneLine(text)));
  const natural = (texts[0] ?? []).map((_, i) => Math.max(...texts.map((row) => stringWidth(row[i] ?? ''))));
  const widths = fitted(natural, columns - gap * (natural.length - 1));
  return rows.map((row, r) =>
    row
      .map(([, style], i) => padded(paint(style, truncate(texts[r]?.[i] ?? '', widths[i] ?? 0)), widths[i] ?? 0))
      .join(' '.repeat(gap))
      .trimEnd(),
  );
}

const padded = (text: string, width: number): string => text + ' '.repeat(Math.max(0, width - stringWidth(text)));

function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  return `${wrapAnsi(text, width - 1, { hard: true, wordWrap: false, trim: false }).split('\n')[0]}…`;
}

function clipped(lines: readonly string[], room: number): readonly string[] {
  if (lines.length <= room) return lines;
  const shown = lines.slice(0, Math.max(0, room - 1));
  return [...shown, paint('dim', `… and ${lines.length - shown.length} more`)];
}
