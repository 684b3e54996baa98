/** Finds each document's calibration, which its τ follows until one is chosen. */
import { type Settings, sharedSettings } from '../core/settings.ts';
import { readingKey, signalOf } from '../utd/signals.ts';
import {
  choose,
  type DocumentStore,
  onDocumentChange,
  ownDocument,
  runnerOf,
  shownDocument,
  update,
} from './document/store.ts';
import { useModel } from './model.ts';
import { probeOf } from './probes.ts';
import { useView } from './view.ts';
import { runJob } from './worker-client.ts';

/** What a calibration depends on. Each holds the three signals of a token, and at most one other. */
const calibrated = (settings: Settings): string =>
  [
    sharedSettings(settings),
    ...(signalOf(settings).readAt ? [settings.signal, readingKey(settings)] : []),
  ].join();

function lookUp(document: DocumentStore): void {
  const { tasks, settings } = document.getState();
  tasks.calibrate.cancel();
  tasks.lookUp.cancel();
  update(document, { calibration: undefined });
  if (!runnerOf(document.getState())) return;
  void tasks.lookUp.start(async ({ signal }) =>
    update(document, { calibration: await runJob('findCalibration', settings, { signal }) }),
  );
}

useModel.subscribe(({ info }, before) => {
  if (info !== before.info)
    for (const document of [ownDocument, useView.getState().opened]) if (document) lookUp(document);
});
useView.subscribe(({ opened }, before) => opened && opened !== before.opened && lookUp(opened));
onDocumentChange((document, { settings, model }, before) => {
  const hasChanged = settings !== before.settings && calibrated(settings) !== calibrated(before.settings);
  if (hasChanged || model !== before.model) lookUp(document);
});

export function calibrate(document = shownDocument()): Promise<void> {
  const { tasks, settings } = document.getState();
  tasks.lookUp.cancel();
  return tasks.calibrate.start(async (watch) => {
    update(document, {
      calibration: await runJob('calibrate', { settings, probe: await probeOf(settings) }, watch),
    });
    choose({ tau: undefined }, document);
  });
}
