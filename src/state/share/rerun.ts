/** Repeats a case's runs on this device. */
import { methodOf } from '../../methods/table.ts';
import { isSteeringCase } from '../cases/talk.ts';
import { isDeliberation, deliberate } from '../deliberate.ts';
import type { DocumentStore } from '../document/store.ts';
import { advised, ask, runWith } from '../runs.ts';
import { deltaOf } from '../sources.ts';

export function rerunCase(document: DocumentStore): void {
  const { opening, tasks } = document.getState();
  const { settings, runs } = opening!.scene;
  if (isDeliberation(settings)) return deliberate(document);
  void tasks.rerun.start(async ({ signal }) => {
    await advised(document);
    const delta = methodOf(settings).steers ? deltaOf(document.getState()) : undefined;
    const isSteering = isSteeringCase(settings);
    await Promise.all([
      ask(document, settings.method, { slot: 'case', signal, delta }),
      isSteering && ask(document, 'vanilla', { slot: 'baseline', signal }),
      isSteering && runWith(runs, 'waits') && ask(document, 'wait', { slot: 'waits', signal }),
    ]);
  });
}
