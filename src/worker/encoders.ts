/** The BERT encoders of triggers and graders. They run on wasm, beside whichever backend the model has. */
import type { Weights } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import { openBrowserRuntime } from '../gpu/runtimes/browser.ts';
import { encoderDownloadSize, type LoadedEncoder, loadEncoder } from '../gpu/bert/load.ts';
import type { WeightChoice } from '../gpu/weights/prepare.ts';
import { opfsStore } from '../io/opfs-store.ts';
import type { Repository } from '../io/repository.ts';
import { openHubFiles } from './model-files.ts';

export interface EncoderChoice {
  /** A hub id. */
  name: string;
  revision?: string;
  weights: Weights;
  /** A fine-tuned trigger's own files, in place of the hub's. */
  files?: Repository;
}

const loaded = new Map<string, Promise<LoadedEncoder>>();

async function filesOf(
  { name, revision, weights, files }: EncoderChoice,
  signal: AbortSignal,
): Promise<WeightChoice> {
  if (files) return { repository: files, store: await opfsStore(), weights };
  return { ...(await openHubFiles(name, signal, 'model', revision)), weights };
}

/** The bytes that `openEncoder` would still download. */
export async function encoderBytes(choice: EncoderChoice, signal: AbortSignal): Promise<number> {
  return encoderDownloadSize(await filesOf(choice, signal));
}

/** Downloads what is missing. Triggers that share an encoder share one copy of it. */
export async function openEncoder(
  choice: EncoderChoice,
  watch: Watch & { signal: AbortSignal },
): Promise<LoadedEncoder> {
  const files = await filesOf(choice, watch.signal);
  const key = `${files.repository.revision} ${files.weights}`;
  // The load before this one may have been cancelled, and its failure is not this caller's.
  const load = async (): Promise<LoadedEncoder> =>
    loadEncoder({ ...files, runtime: await openBrowserRuntime('wasm') }, watch);
  const opening = loaded.get(key)?.catch(load) ?? load();
  loaded.set(key, opening);
  return opening;
}
