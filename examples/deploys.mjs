// A pushed module sensor: no polling, just an Observable. It says when something touches `deployed` in the project.
//
//   sensors:
//     deploys: { module: ./deploys.mjs }
import { watch } from 'node:fs';
import { defineSensor } from 'attend';
import { debounceTime, Observable } from 'rxjs';

const deploys = new Observable((subscriber) => {
  const watcher = watch('.', (_event, name) => {
    if (name === 'deployed') subscriber.next({ magnitude: 5, text: 'a deploy has finished' });
  });
  return () => watcher.close();
});

export default defineSensor({
  name: 'deploys',
  description: 'finished deploys',
  lane: 'message',
  source: deploys.pipe(debounceTime(50)),
});
