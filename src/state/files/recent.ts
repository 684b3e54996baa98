/** Copies of the files that were opened last, so that a reload still has the one that the preferences name. */
import { database, type Recent } from '../database.ts';

export const MOST_RECENT = 8;

/** Newest first. A browser that gives no storage has none. */
export async function listRecent<Kind extends keyof Recent>(kind: Kind): Promise<Recent[Kind][]> {
  const all = await database()
    .then((stored) => stored.getAll('recent', IDBKeyRange.bound([kind], [kind, []])))
    .catch(() => []);
  return all.sort((a, b) => b.openedAt - a.openedAt).map(({ item }) => item as Recent[Kind]);
}

export async function forgetRecent(kind: keyof Recent, hash: string): Promise<void> {
  await (await database()).delete('recent', [kind, hash]);
}

/** False where the browser has no room for it. */
export async function keepRecent<Kind extends keyof Recent>(
  kind: Kind,
  item: Recent[Kind],
): Promise<boolean> {
  try {
    await (await database()).put('recent', { item, openedAt: Date.now() }, [kind, item.hash]);
  } catch {
    return false;
  }
  for (const { hash } of (await listRecent(kind)).slice(MOST_RECENT)) await forgetRecent(kind, hash);
  return true;
}
