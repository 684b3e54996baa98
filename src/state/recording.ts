/** The recorded example, which fills the user's own document until they ask something. */
import { TOKEN_SIGNALS } from '../core/run.ts';
import { isSameSubject } from '../methods/identity.ts';
import { FIRST_SCREEN, parseRecording } from '../share/recording.ts';
import { deltaIn, type Scene } from '../share/snapshot.ts';
import { fetchPublicText } from '../worker/public-file.ts';
import { answersIn, openScene } from './document/open.ts';
import { ownDocument, update } from './document/store.ts';
import { createTask } from './task.ts';

export const exampleTask = createTask();

let recording: Scene | undefined;

async function fetchRecording(): Promise<Scene> {
  if (recording) return recording;
  const { runs, effects } = parseRecording(await fetchPublicText(FIRST_SCREEN, document.baseURI));
  const { model, question, settings } = runs[0];
  return (recording = { model, question, settings, runs, effects, signals: TOKEN_SIGNALS });
}

/** The recording, if it is of this model, question and settings. */
export async function recordingFor(scene: Scene): Promise<Scene | undefined> {
  const found = await fetchRecording().catch(() => undefined);
  return found?.model!.revision === scene.model?.revision && found && isSameSubject(found, scene)
    ? found
    : undefined;
}

/** Leaves alone a document that has runs, or a question of its own. */
export async function showRecording(): Promise<void> {
  const isTaken = (): unknown => ownDocument.getState().origin;
  if (isTaken()) return;
  const scene = await fetchRecording();
  if (isTaken()) return;
  const { model, preferences, advice } = ownDocument.getState();
  const { signal, tau } = scene.settings;
  const recorded = { threshold: { signal, tau: tau! }, trigger: deltaIn(scene).file };
  if (!model) update(ownDocument, { model: scene.model, advice: { ...recorded, ...advice } });
  if (!preferences.question || isSameSubject(scene, ownDocument.getState()))
    update(ownDocument, { ...answersIn(scene, true), branches: ownDocument.getState().branches });
}

export function openExample(): Promise<void> {
  return exampleTask.start(async () => openScene('example', 'deliberate', await fetchRecording()));
}
