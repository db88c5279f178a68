import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { fromEvent, ignoreElements, isObservable, type Observable, tap, throttleTime } from 'rxjs';
import { defineSensor, type PushedSensorDefinition, toSensor } from '../../streams/define-sensor.js';
import { messageOf } from '../../streams/format.js';
import { configured, DEFAULT_SETTINGS, MINUTE, type Sensor } from '../../streams/sensor.js';
import { modifiedAt, readText } from '../system/files.js';
import { entryFile } from '../system/installation.js';

const MAX_MODULE_BYTES = 64 * 1024 * 1024;

let lent = false;

/** A module's default export: a sensor, its plain definition, or an Observable of observations. */
export async function importSensor(name: string, file: string): Promise<Sensor> {
  const source = readText(file, MAX_MODULE_BYTES);
  if (source === undefined) throw new Error(`${file} does not exist`);
  if (/['"](attend|rxjs)['"/]/.test(source)) lendOwnPackages();
  const { default: exported } = await import(`${pathToFileURL(file)}?changed=${modifiedAt(file)}`);
  if (isObservable(exported)) return toSensor(exported as never, name);
  if (typeof exported !== 'object' || !exported) throw new Error(`${file}: expected a sensor as the default export`);
  if (typeof exported.observe === 'function') return configured({ ...DEFAULT_SETTINGS, ...exported }, { name });
  return defineSensor({ ...(exported as PushedSensorDefinition), name });
}

/** What a module throws from a timer or a promise of its own would end the watcher, and with it every sensor. */
export function strayErrors(report: (message: string) => void): Observable<never> {
  return fromEvent(process, 'uncaughtException', (error: unknown) => error).pipe(
    throttleTime(MINUTE),
    tap((error) => report(`uncaught error, probably of a module sensor: ${messageOf(error)}`)),
    ignoreElements(),
  );
}

// A project seldom has attend among its own packages, so `attend` and `rxjs` also resolve to this installation's.
function lendOwnPackages(): void {
  if (lent) return;
  lent = true;
  const hook = `export const resolve = (specifier, context, next) => Promise.resolve(next(specifier, context)).catch((error) => {
    if (!/^(attend|rxjs)($|\\/)/.test(specifier)) throw error;
    return next(specifier, { ...context, parentURL: ${JSON.stringify(pathToFileURL(entryFile()))} });
  });`;
  register(`data:text/javascript,${encodeURIComponent(hook)}`);
}
