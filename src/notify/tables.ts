import { DAY } from '../../streams/sensor.js';
import type { Table } from '../store/tables.js';
import { IS_OF_STATE } from './notifications.js';

export const NOTIFY_TABLES: readonly Table[] = [
  {
    name: 'notifications',
    times: ['at', 'program_at', 'terminal_at'],
    // An approval is known by its session's `status_since`.
    innerTimes: { episode: "iif(kind = 'approval' AND episode, episode + ?1, episode)" },
    retention: { column: 'at', keptFor: DAY, unless: IS_OF_STATE },
  },
];
