/** The BERT encoders of triggers and graders. They run on wasm, beside whichever backend the model has. */
import type { Weights } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { encoderDownloadSize, type LoadedEncoder, loadEncoder } from '../gpu/bert/load.ts';
import { openBrowserRuntime } from '../gpu/runtimes/browser.ts';
import type { WeightChoice } from '../gpu/weights/prepare.ts';
import { opfsStore } from '../io/opfs-store.ts';
import type { Repository } from '../io/repository.ts';
import { loadOnce } from '../lab/open.ts';
import type { TriggerFile } from '../steering/trigger/file.ts';
import { openHubFiles } from './model-files.ts';

export interface EncoderChoice {
  /** A hub id. */
  name: string;
  revision?: string;
  weights: Weights;
  /** A fine-tuned trigger's own files, in place of the hub's. */
  files?: Repository;
}

export const encoderOf = ({ card, encoder }: TriggerFile): EncoderChoice => ({
  ...card.encoder,
  files: encoder,
});

const loaded = new Map<string, Promise<LoadedEncoder>>();

async function filesOf(
  { name, revision, weights, files }: EncoderChoice,
  signal?: AbortSignal,
): Promise<WeightChoice> {
  if (files) return { repository: files, store: await opfsStore(), weights };
  return { ...(await openHubFiles(name, signal, 'model', revision)), weights };
}

/** The bytes that `openEncoder` would still download. */
export async function encoderBytes(choice: EncoderChoice, signal?: AbortSignal): Promise<number> {
  return encoderDownloadSize(await filesOf(choice, signal));
}

/** Downloads what is missing. Triggers that share an encoder share one copy of it. */
export async function openEncoder(choice: EncoderChoice, watch: Watch): Promise<LoadedEncoder> {
  const files = await filesOf(choice, watch.signal);
  return loadOnce(loaded, `${files.repository.revision} ${files.weights}`, async () =>
    loadEncoder({ ...files, runtime: await openBrowserRuntime('wasm') }, watch),
  );
}
