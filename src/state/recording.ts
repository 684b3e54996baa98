/** The recorded example, which fills the user's own document until they ask something. */
import { pick } from 'es-toolkit/object';
import { TOKEN_SIGNALS } from '../core/run.ts';
import { isSameSubject } from '../methods/identity.ts';
import { TRAIT_SETTINGS } from '../methods/table.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { DEFAULT_MODELS_RECORDING, FIRST_SCREEN, parseRecording } from '../share/recording.ts';
import { deltaIn, type Scene } from '../share/snapshot.ts';
import { fetchPublicText } from '../worker/public-file.ts';
import { answersIn, openScene } from './document/open.ts';
import { ownerOf, standInSchema } from './document/preferences.ts';
import { choose, ownDocument, type PageDocument, update } from './document/store.ts';
import { useModel } from './model.ts';
import { createTask } from './task.ts';
import { useView } from './view.ts';

export const exampleTask = createTask();

type Recorded = Scene & { searched?: number };

const fetched = new Map<string, Recorded>();

/** The default model's own recording, and for any other the first screen's. */
async function fetchRecording(modelName?: string): Promise<Recorded> {
  const file = modelName === DEFAULT_MODEL ? DEFAULT_MODELS_RECORDING : FIRST_SCREEN;
  if (!fetched.has(file)) {
    const { runs, effects, searched } = parseRecording(await fetchPublicText(file, document.baseURI));
    const { model, question, settings } = runs[0];
    fetched.set(file, { model, question, settings, runs, effects, searched, signals: TOKEN_SIGNALS });
  }
  return fetched.get(file)!;
}

/** The recording, if it is of this model, question and settings. */
export async function recordingFor(scene: Scene): Promise<Scene | undefined> {
  const found = await fetchRecording(scene.model?.name).catch(() => undefined);
  return found?.model!.revision === scene.model?.revision && found && isSameSubject(found, scene)
    ? found
    : undefined;
}

/** The default model is kept for most visitors, and counts only once it is loaded or something is asked or chosen for it. */
function hasOwnModel({ model, preferences, advice }: PageDocument): boolean {
  if (model?.name !== DEFAULT_MODEL) return model !== undefined && !advice.standIn;
  return Boolean(useModel.getState().info ?? preferences.question ?? preferences.byModel[ownerOf(model)]);
}

/** Leaves alone a document that has runs, or a question of its own. */
export async function showRecording(): Promise<void> {
  const own = ownDocument.getState;
  if (own().origin) return;
  const { searched, ...scene } = await fetchRecording(hasOwnModel(own()) ? own().model!.name : undefined);
  if (own().origin) return;
  if (!hasOwnModel(own())) {
    const { signal, tau } = scene.settings;
    const advice = {
      threshold: { signal, tau: tau! },
      trigger: deltaIn(scene).file,
      standIn: standInSchema.parse(scene.settings),
    };
    update(ownDocument, { model: scene.model, advice });
  }
  if (own().preferences.question && !isSameSubject(scene, own())) return;
  const { origin, ...answers } = answersIn(scene, true);
  update(ownDocument, { ...answers, origin: { ...origin!, searched }, branches: own().branches });
}

/** As a document of its own, which runs on the model that made it, with the dials where the first screen has them. */
export function openExample(): Promise<void> {
  return exampleTask.start(async () => {
    const { advice, choices } = ownDocument.getState();
    openScene('example', useView.getState().tab, await fetchRecording());
    if (advice.standIn)
      choose(pick(choices, ['method', 'signal', ...TRAIT_SETTINGS.gated, 'layer', 'alpha', 'positions']));
  });
}
