export { type AdaptivePollOptions, adaptivePoll } from '../operators/adaptive-poll.js';
export { type GovernorOptions, governor } from '../operators/governor.js';
export type { Batch, Disclosure, Observation } from '../operators/observation.js';
export { type RefractoryOptions, refractory } from '../operators/refractory.js';
export { defineSensor, type PolledSensorDefinition, type PushedSensorDefinition } from '../streams/define-sensor.js';
export { type PipelineOptions, pipeline } from '../streams/pipeline.js';
export type { Sensor, SensorContext } from '../streams/sensor.js';
export { type AttentionItem, type AttentionResult, attentionResultSchema } from './store/attention-schema.js';
export type { Receipt } from './store/send.js';
export { prioritySink } from './watcher/console-sink.js';
export {
  type BuiltinOptions,
  contextSensor,
  disclosureSensor,
  gitSensor,
  keepwarmSensor,
  overlapSensor,
  peersSensor,
  processesSensor,
  type WatchOptions,
  watch,
} from './watcher/library.js';
export { type Mailbox, type MailboxOptions, openMailbox } from './watcher/open-mailbox.js';
