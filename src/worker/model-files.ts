import { openBrowserRepository } from '../io/browser-repository.ts';
import { opfsStore } from '../io/opfs-store.ts';
import type { Repository, RepositoryKind } from '../io/repository.ts';
import type { Store } from '../io/store.ts';

/** A hub repository, fetched through the page's own server and kept in the browser's storage. */
export async function openHubFiles(
  id: string,
  signal: AbortSignal,
  kind?: RepositoryKind,
): Promise<{ repository: Repository; store: Store }> {
  const store = await opfsStore();
  return {
    store,
    repository: await openBrowserRepository(id, store, { endpoint: `${location.origin}/hub`, kind, signal }),
  };
}
