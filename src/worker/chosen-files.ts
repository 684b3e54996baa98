import type { Watch } from '../core/progress.ts';
import type { WeightChoice } from '../gpu/weights/prepare.ts';
import { blobRepository } from '../io/browser-repository.ts';
import { opfsStore } from '../io/opfs-store.ts';
import { fixedRepository, type Repository } from '../io/repository.ts';
import { blobSource } from '../io/source.ts';
import { openTagged } from '../models/gguf/choose.ts';
import type { ModelChoice, Origin } from './model-choice.ts';
import { openHubFiles } from './model-files.ts';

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
