/** From the name of a model, on disk or on the hub, to its files, and from those to an engine or an encoder. */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import type { Backend, ModelInfo, Weights } from '../core/model-info.ts';
import type { Watch } from '../core/progress.ts';
import type { LoadedEncoder } from '../gpu/bert/load.ts';
import type { EngineChoice, LoadedEngine } from '../gpu/load.ts';
import { openNodeRuntime } from '../gpu/runtimes/node.ts';
import { diskStore } from '../io/disk-store.ts';
import { cacheFolder, expandHome, packageRoot } from '../io/node-paths.ts';
import { ONLY_A_PATH, openNodeRepository } from '../io/node-repository.ts';
import type { Repository } from '../io/repository.ts';
import { openAdapter } from '../models/adapter.ts';
import { CATALOG_FILE, catalogDefaults, DEFAULT_MODEL, parseCatalog } from '../models/catalog.ts';
import { openTagged, partsOf } from '../models/gguf/choose.ts';
import type { Monitor } from './open.ts';

export interface ModelOptions {
  model?: string;
  adapter?: string;
  revision?: string;
  weights?: Weights;
  backend?: Backend;
  threads?: number;
  /** Where a log was begun. Without a `backend`, a log of `cpu` or `wasm` stays there, even if the other is faster. */
  begunOn?: ModelInfo['backend'];
}

export const DEFAULT_WEIGHTS = 'q8';
export const MAX_THREAD_COUNT = 999;

const isLocal = (name: string): boolean => existsSync(expandHome(name));

/** Naming one part of a split GGUF file names them all. */
async function openModel(name: string, revision: string | undefined, watch: Watch): Promise<Repository> {
  const open = (each: string): Promise<Repository> => openNodeRepository(each, { ...watch, revision });
  if (!isLocal(name)) return openTagged(name, open);
  const parts: Repository[] = [];
  for (const part of partsOf(name).filter(isLocal)) parts.push(await open(part));
  if (parts.length <= 1) return parts[0] ?? open(name);
  const owner = (file: string): Repository => parts.find(({ files }) => files.has(file))!;
  return {
    name: path.basename(partsOf(name)[0]!),
    revision: fingerprint(parts.map(({ revision }) => revision)),
    files: new Map(parts.flatMap(({ files }) => [...files])),
    open: async (files) => (await Promise.all(files.map((file) => owner(file).open([file])))).flat(),
    missingBytes: async () => 0,
  };
}

async function baseOf(adapter: Repository): Promise<string | undefined> {
  const { name, baseName } = await openAdapter(adapter);
  if (!baseName || !ONLY_A_PATH.test(baseName) || isLocal(baseName)) return baseName;
  throw new UserError(
    'model-not-found',
    `The adapter ${name} was trained on the folder ${baseName}, which is not here. Name that model with --model.`,
  );
}

export async function openModelFiles(
  { model, revision, adapter: adapterName }: ModelOptions,
  watch: Watch = {},
): Promise<{ repository: Repository; adapter?: Repository }> {
  const { signal } = watch;
  const adapter = adapterName === undefined ? undefined : await openNodeRepository(adapterName, { signal });
  const name = model ?? (adapter && (await baseOf(adapter))) ?? DEFAULT_MODEL;
  return { repository: await openModel(name, revision, watch), adapter };
}

export async function resolveModel(options: ModelOptions, monitor: Monitor = {}): Promise<EngineChoice> {
  const { begunOn, threads, weights = DEFAULT_WEIGHTS } = options;
  const backend = options.backend ?? (begunOn === 'cpu' ? 'cpu' : undefined);
  const runtime = await openNodeRuntime(backend, threads);
  if (!backend && runtime.backend === 'wasm')
    monitor.onNote?.('The native backend did not load, so this runs on wasm. --backend cpu says why.');
  return {
    ...(await openModelFiles(options, monitor)),
    weights,
    runtime: (begunOn === 'wasm' && runtime.ownKernels) || runtime,
    store: diskStore(cacheFolder()),
  };
}

export function withNotesTold<T extends { notes?: string[] }>(loaded: T, { onNote }: Monitor): T {
  for (const note of loaded.notes ?? []) onNote?.(note);
  return loaded;
}

export async function defaultsFor(name: string): Promise<ModelInfo['defaults']> {
  const { models } = parseCatalog(await readFile(path.join(packageRoot(), 'public', CATALOG_FILE), 'utf8'));
  return catalogDefaults(models, name);
}

export async function openEngine(options: ModelOptions, monitor: Monitor = {}): Promise<LoadedEngine> {
  // Commands that need no model start sooner without it.
  const { loadEngine } = await import('../gpu/load.ts');
  const choice = await resolveModel(options, monitor);
  const defaults = await defaultsFor(choice.repository.name);
  return withNotesTold(await loadEngine({ ...choice, defaults }, monitor), monitor);
}

/** `options.model` names a BERT checkpoint. */
export async function openEncoder(options: ModelOptions, monitor: Monitor = {}): Promise<LoadedEncoder> {
  const { loadEncoder } = await import('../gpu/bert/load.ts');
  return withNotesTold(await loadEncoder(await resolveModel(options, monitor), monitor), monitor);
}
