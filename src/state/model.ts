import { useEffect } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { type ModelInfo, splitTag } from '../core/model-info.ts';
import { probeAdapter } from '../gpu/runtimes/adapter.ts';
import {
  type CatalogAdapter,
  CATALOG_FILE,
  catalogDefaults,
  type CatalogEntry,
  DEFAULT_MODEL,
  listedNeeds,
  parseCatalog,
} from '../models/catalog.ts';
import type { Needs } from '../models/needs.ts';
import { prebuiltOf } from '../models/model-id.ts';
import type { Failure } from '../worker/job.ts';
import type { ModelChoice } from '../worker/model-files.ts';
import type { TokenPace } from '../worker/jobs/timing.ts';
import type { Download } from '../worker/storage/downloads.ts';
import { fetchPublicText, servedModelName } from '../worker/public-file.ts';
import { keptAs } from './kept.ts';
import { askToPersist, freeStorage } from './storage-quota.ts';
import { createTask } from './task.ts';
import { onWorkerLost, runJob, stopWorker } from './worker-client.ts';

export interface ModelState {
  catalog: CatalogEntry[];
  starterAdapters: CatalogAdapter[];
  /** This browser's WebGPU adapter, if it has one. */
  adapter?: Awaited<ReturnType<typeof probeAdapter>>;
  /** The name of the model that the companion's server runs, if it has one. */
  served?: string;
  choice: ModelChoice;
  /** What loading `choice` would download. No load is offered until this is known. */
  bytes?: number;
  needs?: Needs & { adapterBase?: string };
  freeStorage?: number;
  /** What this browser has downloaded. Absent until something asks. */
  downloads?: Download[];
  /** The loaded model's speed, once it is timed. */
  pace?: TokenPace;
  /** The last choice whose load was started, also on an earlier visit. */
  started?: ModelChoice;
  /** The model in the worker. */
  info?: ModelInfo;
  /** What the user should know about the loaded model. */
  notes?: string[];
  /** Why the worker, and the model with it, went away. */
  loss?: Failure;
}

export const useModel = create<ModelState>()(
  persist(
    (): ModelState => ({
      catalog: [],
      starterAdapters: [],
      choice: { id: DEFAULT_MODEL, weights: 'q8', backend: 'auto' },
    }),
    // Dropped files do not outlast the page.
    keptAs('thinktwice.model', ({ started }) => ({
      started: started?.files || started?.adapter?.files ? undefined : started,
    })),
  ),
);

export const sizeTask = createTask();
export const loadTask = createTask();
const downloadsTask = createTask();

/** Runs `read` on mounting, and again around each load of a model, which ends the worker and its jobs. */
export function useWorkerRead(read: () => unknown): void {
  const loading = loadTask.useState((task) => task.running);
  useEffect(() => void read(), [read, loading]);
}

onWorkerLost((loss) => {
  const { info, started, choice } = useModel.getState();
  // A model that ran is stored, so loading it again downloads nothing.
  useModel.setState({ info: undefined, loss, ...(info && { choice: started ?? choice, bytes: 0 }) });
});

/** Whoever starts the companion with a server wants its model, so that becomes the choice. */
async function offerServed(): Promise<void> {
  const { choice } = useModel.getState();
  // A stored copy of the page also opens with no companion.
  const served = await servedModelName(document.baseURI).catch(() => undefined);
  if (served === undefined) return;
  useModel.setState({ served });
  if (useModel.getState().choice === choice) await chooseModel({ id: served, isServed: true });
}

/** Reads the catalog. The hub is asked only about a model that this browser has begun to load before. */
export async function startModels(): Promise<void> {
  void probeAdapter().then((adapter) => useModel.setState({ adapter }));
  const { started, choice } = useModel.getState();
  if (started && !started.isServed) void chooseModel(started);
  void offerServed();
  const { models: catalog, adapters: starterAdapters } = parseCatalog(
    await fetchPublicText(CATALOG_FILE, document.baseURI),
  );
  useModel.setState({ catalog, starterAdapters });
  if (useModel.getState().choice === choice) {
    useModel.setState({ bytes: catalog.find(({ id }) => id === choice.id)?.downloadBytes });
  }
}

/** Reads the browser's storage, and asks no hub. */
export function listDownloads(): Promise<void> {
  return downloadsTask.start(async (watch) => {
    useModel.setState({ downloads: await runJob('listDownloads', undefined, watch) });
  });
}

/** Whether a model is ready in this browser, at this precision where it has a choice of them. */
export function isStored(
  { downloads = [] }: ModelState,
  { id, weights }: Pick<ModelChoice, 'id' | 'weights'>,
): boolean {
  const { repository, tag } = splitTag(id);
  const form = prebuiltOf(id) ? 'WebLLM' : (tag ?? weights);
  return downloads.some(({ name, forms }) => name === repository && forms.includes(form));
}

export function runsOnGpu({ choice, adapter }: ModelState): boolean {
  return (
    Boolean(prebuiltOf(choice.id)) ||
    (choice.backend === 'auto' ? Boolean(adapter?.hardware && !adapter.hazard) : choice.backend === 'webgpu')
  );
}

/** Notes the free storage, and the needs of a listed choice until the hub has told them. */
export function describeChoice(): void {
  void freeStorage().then((bytes) => useModel.setState({ freeStorage: bytes }));
  const { catalog, choice, needs, bytes } = useModel.getState();
  const entry = catalog.find(({ id }) => id === choice.id);
  // The size of a quantized file does not follow from its parameters.
  if (needs || !entry || choice.isServed || bytes === 0 || splitTag(entry.id).tag || prebuiltOf(entry.id))
    return;
  useModel.setState({ needs: listedNeeds(entry, choice.weights) });
}

/** Changes the choice and looks up its size. Downloads no weights. Another `id` starts afresh. */
export function chooseModel(change: Partial<ModelChoice>): Promise<void> {
  const before = useModel.getState().choice;
  const kept =
    change.id === undefined ? before : { id: change.id, weights: before.weights, backend: before.backend };
  const choice = { ...kept, ...change };
  useModel.setState({ choice, bytes: undefined, needs: undefined });
  describeChoice();
  return sizeTask.start(async ({ signal }) => {
    const needs = await runJob('size', choice, { signal });
    useModel.setState({ needs, bytes: needs.download });
  });
}

/** Loads the choice in a new worker, since only ending a worker gives its memory back. */
export async function loadModel(backend = useModel.getState().choice.backend): Promise<void> {
  const { choice, catalog, needs, bytes } = useModel.getState();
  const defaults = catalogDefaults(catalog, choice.id);
  sizeTask.cancel();
  stopWorker();
  useModel.setState({ started: choice, info: undefined, loss: undefined, pace: undefined });
  await loadTask.start(async (watch) => {
    await askToPersist(needs?.storage ?? bytes, watch.signal);
    useModel.setState(await runJob('load', { ...choice, backend, defaults, site: document.baseURI }, watch));
  });
  const state = useModel.getState();
  if (state.choice !== choice || loadTask.useState.getState().running) return;
  if (state.info) useModel.setState({ bytes: 0, needs: state.needs && { ...state.needs, storage: 0 } });
  else await chooseModel({});
}

/** "SmolLM2-360M-Instruct" for "HuggingFaceTB/SmolLM2-360M-Instruct". */
export function shortName(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}
