/** The layout of the Hugging Face cache, as Python's huggingface_hub reads and writes it. */
import { z } from 'zod';
import { isCommit } from '../core/model-info.ts';
import type { Download } from './download.ts';
import { commitSchema, hubPathSchema, type Listing, sha256Schema } from './hub-client.ts';
import type { HubName } from './hub-errors.ts';
import { readJsonOrNothing, readText } from './source.ts';
import type { Store } from './store.ts';

const treeSchema = z.object({
  format_version: z.literal(1),
  files: z.record(
    hubPathSchema,
    z.object({
      size: z.int().nonnegative(),
      blob_id: commitSchema,
      lfs_sha256: sha256Schema.optional(),
      lfs_size: z.int().optional(),
      xet_hash: z.string().optional(),
    }),
  ),
});

/** One repository's part of the cache. */
export interface HubCache {
  store: Store;
  folder: string;
}

export function hubFolder({ kind, id }: HubName): string {
  return `${kind}s--${id.replace('/', '--')}`;
}

export function placesOf({ folder }: HubCache, digest: string): Download['places'] {
  const whole = `${folder}/blobs/${digest}`;
  // Python can't see our locks, so our unfinished file has a name of its own.
  return { whole, partial: `${whole}.thinktwice.incomplete`, lock: `.locks/${folder}/${digest}` };
}

/** The commit that a revision stood for when the hub was last asked. */
export async function readCommit({ store, folder }: HubCache, revision: string): Promise<string | undefined> {
  if (isCommit(revision)) return revision;
  const source = await store.open(`${folder}/refs/${revision}`);
  return source && commitSchema.safeParse((await readText(source)).trim()).data;
}

export async function writeCommit(cache: HubCache, revision: string, commit: string): Promise<void> {
  if ((await readCommit(cache, revision)) === commit) return;
  await cache.store.write(`${cache.folder}/refs/${revision}`, new TextEncoder().encode(commit));
}

export async function readListing({ store, folder }: HubCache, commit: string): Promise<Listing | undefined> {
  const tree = treeSchema.safeParse(
    await readJsonOrNothing(await store.open(`${folder}/trees/${commit}.json`)),
  ).data;
  if (!tree) return undefined;
  const files = Object.entries(tree.files).map(
    ([path, { size, blob_id, lfs_sha256, xet_hash }]) =>
      [path, { size, digest: lfs_sha256 ?? blob_id, gitId: blob_id, xetHash: xet_hash }] as const,
  );
  return { commit, files: new Map(files) };
}

export async function writeListing({ store, folder }: HubCache, { commit, files }: Listing): Promise<void> {
  const entries = [...files].map(([path, { size, digest, gitId, xetHash }]) => {
    const large = digest !== gitId && { lfs_sha256: digest, lfs_size: size };
    return [path, { size, blob_id: gitId, ...large, xet_hash: xetHash }];
  });
  const tree: z.infer<typeof treeSchema> = { format_version: 1, files: Object.fromEntries(entries) };
  await store.write(`${folder}/trees/${commit}.json`, new TextEncoder().encode(JSON.stringify(tree)));
}
