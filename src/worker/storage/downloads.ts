/** What the store holds that can be downloaded or made again, by the model or dataset that it came from. */
import { z } from 'zod';
import type { RepositoryKind } from '../../io/repository.ts';
import { readJsonOrNothing } from '../../io/source.ts';
import type { Store } from '../../io/store.ts';
import { groupByItem, type Item } from './items.ts';

/** WebLLM keeps its downloads in caches of its own, under their addresses on the hub. */
const CACHES = ['webllm/model', 'webllm/config'];

async function* cachedFiles(): AsyncGenerator<{ name: string; cache: Cache; request: Request }> {
  for (const cacheName of CACHES) {
    if (!(await globalThis.caches?.has(cacheName))) continue;
    const cache = await caches.open(cacheName);
    for (const request of await cache.keys()) {
      const name = /([^/]+\/[^/]+)\/resolve\//.exec(request.url)?.[1];
      if (name) yield { name, cache, request };
    }
  }
}

/** Adds what WebLLM holds to the store's downloads. */
export async function withWebLlm(stored: Download[]): Promise<Download[]> {
  const sizes = new Map<string, number>();
  for await (const { name, cache, request } of cachedFiles()) {
    const response = await cache.match(request);
    const size = Number(response?.headers.get('content-length') ?? (await response?.blob())?.size ?? 0);
    sizes.set(name, (sizes.get(name) ?? 0) + size);
  }
  const downloads = [...stored];
  for (const [name, bytes] of sizes) {
    const at = downloads.findIndex((other) => other.kind === 'model' && other.name === name);
    const [own] = at < 0 ? [] : downloads.splice(at, 1);
    const folders = own?.folders ?? [];
    downloads.push({ kind: 'model', name, forms: ['WebLLM'], bytes: bytes + (own?.bytes ?? 0), folders });
  }
  return downloads.sort((a, b) => b.bytes - a.bytes);
}

export async function removeFromWebLlm(model: string): Promise<void> {
  for await (const { name, cache, request } of cachedFiles()) if (name === model) await cache.delete(request);
}

export interface Download {
  kind: RepositoryKind | 'cache';
  /** A hub id, or the name of a local model. */
  name: string;
  /** Each prepared form: "q8", or "q8 with my-adapter". */
  forms: string[];
  bytes: number;
  folders: string[];
}

const labelled = z.object({ label: z.string() });
const quantized = z.object({ quantization: z.string() });

function fromHub({ path }: Item): Pick<Download, 'kind' | 'name'> {
  const [, kind, name = path] = /^hub\/(model|dataset)s--(.+)$/.exec(path) ?? [];
  return { kind: kind === 'dataset' ? kind : 'model', name: name.replace('--', '/') };
}

const lettersOf = (name: string): string => name.replace(/[^a-z\d]/gi, '');

/** Unfinished weights have no label, but their folder holds the end of the model's name. */
async function fromPrepared(store: Store, { path }: Item, known: string[]): Promise<[string, string]> {
  const manifest = labelled.safeParse(await readJsonOrNothing(await store.open(`${path}/manifest.json`)));
  const [, model, adapter, weights] = /^(.*?)(?: \+ (.*))?, (\w+)$/.exec(manifest.data?.label ?? '') ?? [];
  if (model && weights) {
    // "owner/name:Q4_K_M" is one file of that repository.
    const owner = known.find((id) => model.startsWith(`${id}:`));
    const description = await readJsonOrNothing(await store.open(`${path}/description.json`));
    const fileType = owner
      ? model.slice(owner.length + 1)
      : quantized.safeParse(description).data?.quantization;
    const form = fileType ? fileType + (weights === 'f32' ? ' as f32' : '') : weights;
    return [owner ?? model, adapter ? `${form} with ${adapter}` : form];
  }
  const tail = /^prepared\/\w+-(.+)-\w+$/.exec(path)?.[1] ?? path;
  return [known.find((id) => lettersOf(id).endsWith(lettersOf(tail))) ?? tail, 'unfinished'];
}

/** Largest first. */
export async function listDownloads(store: Store): Promise<Download[]> {
  const downloads = groupByItem(await store.list('hub')).map((item): Download => ({
    ...fromHub(item),
    forms: [],
    bytes: item.bytes,
    folders: [item.path],
  }));
  const models = (): Download[] => downloads.filter(({ kind }) => kind === 'model');
  const known = models().map(({ name }) => name);
  for (const item of groupByItem(await store.list('prepared'))) {
    // The device check's marks belong to no model.
    if (item.path === 'prepared/checked') continue;
    const [name, form] = await fromPrepared(store, item, known);
    let download = models().find((other) => other.name === name);
    if (!download) downloads.push((download = { kind: 'model', name, forms: [], bytes: 0, folders: [] }));
    download.forms = [...download.forms, form].sort();
    download.bytes += item.bytes;
    download.folders.push(item.path);
  }
  for (const { path, bytes } of groupByItem(await store.list('embeddings')))
    downloads.push({ kind: 'cache', name: 'Embeddings of questions', forms: [], bytes, folders: [path] });
  return downloads.sort((a, b) => b.bytes - a.bytes);
}

/** Takes a name, not paths, so that nothing of the user's own can be removed through it. */
export async function removeDownload(store: Store, which: Pick<Download, 'kind' | 'name'>): Promise<void> {
  for (const { kind, name, folders } of await listDownloads(store))
    if (kind === which.kind && name === which.name) for (const folder of folders) await store.remove(folder);
}
