import type { Weights } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import type { WeightChoice } from '../gpu/weights/prepare.ts';
import { blobRepository, openBrowserRepository } from '../io/browser-repository.ts';
import { opfsStore } from '../io/opfs-store.ts';
import { fixedRepository, type Repository, type RepositoryKind } from '../io/repository.ts';
import { blobSource } from '../io/source.ts';
import type { Store } from '../io/store.ts';
import { openTagged } from '../models/gguf/choose.ts';
import { fetchOffers } from './public-file.ts';

/** Where a model or an adapter comes from. */
export interface Origin {
  /** A hub id, "owner/repo:Q4_K_M", or the name of what was dropped. */
  id: string;
  /** A hub commit, where it matters which. */
  revision?: string;
  /** What was dropped, by path. */
  files?: [string, Blob][];
}

/** What the user asked for. `ModelInfo` tells what is really in use. */
export interface ModelChoice extends Origin {
  adapter?: Origin;
  weights: Weights;
  backend: 'auto' | 'wasm' | 'webgpu';
  /** It runs on the companion's vLLM server, which decides all but `id`. */
  isServed?: boolean;
}

/** A built worker lies one folder below the page. */
export const site = new URL(import.meta.env.DEV ? '/' : '../', location.href).href;

let endpoint: string | undefined;

/** Where the site says that models come from. */
async function hubEndpoint(): Promise<string> {
  try {
    endpoint ??= (await fetchOffers(site)).endpoint;
  } catch {
    // A stored model needs no hub, and for any other the error will name this site as out of reach.
  }
  return new URL(endpoint ?? 'hub', site).href.replace(/\/$/, '');
}

/** A hub repository, kept in the browser's storage. */
export async function openHubFiles(
  id: string,
  signal?: AbortSignal,
  kind?: RepositoryKind,
  revision?: string,
): Promise<{ repository: Repository; store: Store }> {
  const store = await opfsStore();
  return {
    store,
    repository: await openBrowserRepository(id, store, {
      endpoint: await hubEndpoint(),
      kind,
      revision,
      signal,
    }),
  };
}

/** Without `identify`, local files are not read whole for their hash, and so match nothing that is stored. */
export async function openChosen(
  choice: ModelChoice,
  watch: Required<Watch>,
  identify: boolean,
): Promise<WeightChoice> {
  async function open({ id, revision, files }: Origin): Promise<Repository> {
    if (!files)
      return openTagged(
        id,
        async (name) => (await openHubFiles(name, watch.signal, 'model', revision)).repository,
      );
    if (identify) return blobRepository(id, files, watch);
    return fixedRepository(
      id,
      'unread',
      new Map(files.map(([path, file]) => [path, blobSource(path, file)])),
    );
  }
  return {
    repository: await open(choice),
    adapter: choice.adapter && (await open(choice.adapter)),
    weights: choice.weights,
    store: await opfsStore(),
  };
}
