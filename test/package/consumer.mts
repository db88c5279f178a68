import {
  type AttentionResult,
  attentionResultSchema,
  type Batch,
  defineSensor,
  gitSensor,
  type Observation,
  openMailbox,
  prioritySink,
  watch,
} from 'attend';
import { firstValueFrom, Observable, of } from 'rxjs';

let polls = 0;
const jobs = defineSensor({
  name: 'jobs',
  interval: 20,
  read: async () => Math.min(polls++, 1),
  diff: (before, now): Observation[] => (now > before ? [{ magnitude: 3, text: `${now - before} new job` }] : []),
});
const batches: Observable<Batch> = watch({ sensors: [gitSensor(), jobs] });
await firstValueFrom(batches.pipe(prioritySink()));

const [web, api] = [openMailbox({ agent: 'web' }), openMailbox({ agent: 'api' })];
web.send({ merged: 7 }, { to: 'api' });
const { items }: AttentionResult = attentionResultSchema.parse(api.attention());
console.log(JSON.stringify({ content: items[0]?.content, oneRxjs: batches instanceof Observable }));
web.close();
api.close();

// @ts-expect-error: this would pass if the types had decayed to any
export const wrong = () => watch({ sensors: [of('no observation')] });
