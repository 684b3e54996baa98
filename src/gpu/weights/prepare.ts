import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import { runJob } from '../../core/job.ts';
import { splitTag, type Weights } from '../../core/model-info.ts';
import type { Watch } from '../../core/progress.ts';
import { parseJson } from '../../core/validate.ts';
import type { Repository } from '../../io/repository.ts';
import { type ByteSource, readText } from '../../io/source.ts';
import { isTemporary, type Store } from '../../io/store.ts';
import type { Tensors, WeightFiles } from '../../models/tensors.ts';
import { layOut, shardBytes, type WeightPlan } from './layout.ts';
import { type Manifest, MANIFEST_VERSION, manifestSchema, partEnd, shardName } from './manifest.ts';

/** Which weights, at what precision, and where their prepared form is kept. */
export interface WeightChoice {
  repository: Repository;
  /** A LoRA adapter for a language model. */
  adapter?: Repository;
  weights: Weights;
  store: Store;
}

/** Weights in storage, in the form that a graph points into. */
export interface Prepared {
  manifest: Manifest;
  shards: ByteSource[];
}

export function preparedFolder({ repository, adapter, weights }: WeightChoice): string {
  const { name, revision, file } = repository;
  const readable = name.replace(/[^\w.-]+/g, '_').slice(-60);
  // A whole tag in the folder's name tells files apart, and folders that are stored already have only that.
  const showsFile = readable.endsWith(`_${splitTag(name).tag}`);
  const identity = [MANIFEST_VERSION, revision, adapter?.revision, showsFile ? undefined : file];
  return `prepared/${weights}-${readable}-${fingerprint(identity.filter((part) => part !== undefined))}`;
}

/** One lock for all precisions, since finishing one may delete the checkpoint that another reads. */
function lockOf({ repository }: WeightChoice): string {
  return `prepared/${fingerprint(repository.revision)}`;
}

/** Undefined where the weights are not prepared, or no longer whole. */
export async function openPrepared(choice: WeightChoice): Promise<Prepared | undefined> {
  const folder = preparedFolder(choice);
  const file = await choice.store.open(`${folder}/manifest.json`);
  if (!file) return undefined;
  let manifest: Manifest | undefined;
  try {
    manifest = manifestSchema.safeParse(parseJson(await readText(file), file.name)).data;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  if (!manifest) return undefined;
  const shards: ByteSource[] = [];
  for (const [index, size] of manifest.shardBytes.entries()) {
    const shard = await choice.store.open(`${folder}/${shardName(index)}`);
    if (shard?.size !== size) return undefined;
    shards.push({ ...shard, name: shardName(index) });
  }
  return { manifest, shards };
}

/** While one shard is quantized, others are being read and written. */
const SHARDS_AT_ONCE = 4;

async function writePrepared(choice: WeightChoice, groups: WeightPlan[][], watch: Watch): Promise<void> {
  const { store, repository, weights } = choice;
  const folder = preparedFolder(choice);
  const shards = layOut(groups);
  const manifest: Manifest = {
    version: MANIFEST_VERSION,
    label: `${repository.name}${choice.adapter ? ` + ${choice.adapter.name}` : ''}, ${weights}`,
    shardBytes: shards.map((shard) => partEnd(shard.at(-1)!.part)),
    matrices: {},
  };
  for (const { name, part } of shards.flat()) (manifest.matrices[name] ??= []).push(part);

  const total = manifest.shardBytes.reduce((sum, bytes) => sum + bytes, 0);
  const label = 'Preparing weights';
  let done = 0;
  async function* watched(pieces: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    for await (const piece of pieces) {
      watch.signal?.throwIfAborted();
      watch.onProgress?.({ label, unit: 'bytes', done: (done += piece.length), total });
      yield piece;
    }
  }
  async function writeShard(index: number): Promise<void> {
    const path = `${folder}/${shardName(index)}`;
    // A shard is whole or absent, so an interrupted preparation goes on from here.
    const kept = await store.open(path);
    if (kept && kept.size === manifest.shardBytes[index]) done += kept.size;
    else await store.write(path, watched(shardBytes(shards[index]!)));
  }
  // A killed preparation leaves the shards that it was writing, under temporary names.
  for (const { path } of await store.list(folder)) if (isTemporary(path)) await store.remove(path);
  await runJob(
    shards.map((_, index) => [index]),
    writeShard,
    { label, concurrency: SHARDS_AT_ONCE, finished: 0 },
  );
  await store.write(`${folder}/manifest.json`, new TextEncoder().encode(JSON.stringify(manifest)));
}

/** Opens prepared weights, first downloading and packing the checkpoint if that has not been done. */
export async function prepare(
  choice: WeightChoice,
  files: WeightFiles,
  wanted: (tensors: Tensors) => WeightPlan[][],
  watch: Watch = {},
): Promise<Prepared> {
  const ready = await openPrepared(choice);
  if (ready) return ready;
  const release = await choice.store.lock(lockOf(choice), { wait: true, signal: watch.signal });
  try {
    const madeMeanwhile = await openPrepared(choice);
    if (madeMeanwhile) return madeMeanwhile;
    await writePrepared(choice, wanted(await files.open(watch)), watch);
    const made = await openPrepared(choice);
    if (!made)
      throw new UserError('storage-full', 'The prepared weights vanished from storage. Free some space.');
    await choice.repository.release?.(files.paths);
    return made;
  } finally {
    await release();
  }
}

/** What is still to download: `paths`, and the weights unless they are prepared. */
export async function missingBytes(
  choice: WeightChoice,
  paths: readonly string[],
  weights: WeightFiles,
): Promise<number> {
  return choice.repository.missingBytes((await openPrepared(choice)) ? paths : [...paths, ...weights.paths]);
}
