import { openBrowserRepository } from '../io/browser-repository.ts';
import { opfsStore } from '../io/opfs-store.ts';
import type { Repository, RepositoryKind } from '../io/repository.ts';
import type { Store } from '../io/store.ts';
import { hubEndpoint } from './hub-endpoint.ts';

/** A hub repository, kept in the browser's storage. */
export async function openHubFiles(
  id: string,
  signal: AbortSignal,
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
