/** "Prepare for offline": stores the model, and a copy of the site for the service worker to serve. */
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import {
  ASSETS,
  copyNames,
  copyPrefix,
  LISTING_FILE,
  PAGE_FILE,
  type SiteListing,
  wholeCopy,
} from '../share/site.ts';
import { errorOf } from '../worker/job.ts';
import type { ListedTrigger } from '../worker/trigger-store.ts';
import { ownDocument } from './document/store.ts';
import { startServiceWorker } from './isolation.ts';
import { chooseModel, loadModel, loadTask, sizeTask, useModel } from './model.ts';
import { deltaOf } from './sources.ts';
import { refreshStorage, useStorage } from './storage.ts';
import { createTask, type Task } from './task.ts';
import { useTriggers } from './triggers.ts';
import { runJob } from './worker-client.ts';

interface CopyState {
  stored: 'none' | 'current' | 'earlier';
  /** What storing the host's build would download. Absent while the host does not answer. */
  missingBytes?: number;
}

type SiteFile = SiteListing['files'][number];

const LISTING_TIMEOUT_MS = 10_000;
const root = new URL('./', document.baseURI).href;

function checkBrowser(): void {
  if (import.meta.env.DEV)
    throw new UserError('bad-input', 'The development server has no build to store. Use "npm start".');
  if (!('serviceWorker' in navigator && 'caches' in window)) {
    const advice = 'Use an ordinary window, not a private one, on https or localhost.';
    throw new UserError('bad-input', `This browser can't keep the page for use offline. ${advice}`);
  }
}

async function fromHost(path: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(root + path, { cache: 'no-store', signal }).catch(() => undefined);
  signal?.throwIfAborted();
  if (response?.ok) return response;
  const cause = response ? `HTTP ${response.status}` : 'the site does not answer';
  throw new UserError('download-failed', `${path} could not be fetched (${cause}). Try again.`);
}

async function fetchListing(signal?: AbortSignal): Promise<SiteListing> {
  return (await fromHost(LISTING_FILE, signal)).json() as Promise<SiteListing>;
}

/** Looks in the copies of other builds too, since an asset's name changes with its content. */
function storedResponse({ path }: SiteFile, cacheName: string): Promise<Response | undefined> {
  return caches.match(root + path, { ignoreVary: true, ...(!path.startsWith(ASSETS) && { cacheName }) });
}

async function copyState(): Promise<CopyState> {
  checkBrowser();
  const whole = (await navigator.serviceWorker.getRegistration()) && (await wholeCopy(root));
  const listing = await fetchListing(AbortSignal.timeout(LISTING_TIMEOUT_MS)).catch(() => undefined);
  if (!listing) return { stored: whole ? 'current' : 'none' };
  const name = copyPrefix(root) + listing.build;
  let missingBytes = 0;
  for (const file of listing.files) if (!(await storedResponse(file, name))) missingBytes += file.size;
  return { stored: !whole ? 'none' : whole === name ? 'current' : 'earlier', missingBytes };
}

async function storeResponse(cache: Cache, path: string, response: Response): Promise<void> {
  try {
    // A new response, since one that was redirected can't answer a navigation.
    await cache.put(root + path, new Response(response.body, { headers: response.headers }));
  } catch (error) {
    if (error instanceof DOMException && error.name === 'QuotaExceededError')
      throw new UserError('storage-full', 'The browser has no room for the page. Delete a stored model.');
    throw new UserError('download-failed', `The download of ${path} was cut off. Try again.`);
  }
}

/** Stores the host's build. An earlier copy stays in use until the new one is whole. */
async function storeCopy({ signal, onProgress }: Required<Watch>): Promise<void> {
  checkBrowser();
  await startServiceWorker();
  const { build, entry, files } = await fetchListing(signal);
  const name = copyPrefix(root) + build;
  const cache = await caches.open(name);
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  for (const file of files.filter(({ path }) => path !== PAGE_FILE)) {
    signal.throwIfAborted();
    onProgress({ label: 'Storing the app and its runtimes', unit: 'bytes', done, total });
    if (!(await cache.match(root + file.path, { ignoreVary: true })))
      await storeResponse(
        cache,
        file.path,
        (await storedResponse(file, name)) ?? (await fromHost(file.path, signal)),
      );
    done += file.size;
  }
  const page = await fromHost(PAGE_FILE, signal);
  if (!(await page.clone().text()).includes(entry))
    throw new UserError('download-failed', 'The site is being updated. Try again in a few minutes.');
  await storeResponse(cache, PAGE_FILE, page);
  for (const other of await copyNames(root)) if (other !== name) await caches.delete(other);
}

/** Bytes are those still to download. */
export interface OfflinePlan {
  app: CopyState;
  model: { name: string; bytes: number; loaded: boolean };
  /** A starter is one of the app's files, and any other trigger is stored already. */
  trigger?: ListedTrigger;
  encoderBytes: number;
}

export const offlineTask = createTask();

function passOnFailure(task: Task): void {
  const { failure } = task.useState.getState();
  if (failure) throw errorOf(failure);
}

async function makePlan({ signal }: Required<Watch>): Promise<OfflinePlan> {
  const app = await copyState();
  const { info } = useModel.getState();
  if (!info) {
    await chooseModel({});
    passOnFailure(sizeTask);
  }
  const { choice, bytes = 0 } = useModel.getState();
  const name = info?.name ?? choice.id;
  const { triggers } = await runJob('listTriggers', { model: name, site: document.baseURI }, { signal });
  const trigger =
    (info && deltaOf(ownDocument.getState(), { source: 'trigger' }).trigger) ??
    triggers.find(({ card }) => card.model.name === name);
  return {
    app,
    model: { name, bytes: info ? 0 : bytes, loaded: Boolean(info) },
    trigger,
    encoderBytes: trigger ? await runJob('triggerEncoderSize', trigger.place, { signal }) : 0,
  };
}

export function forgetPlan(): void {
  if (!offlineTask.useState.getState().running) useStorage.setState({ offline: undefined });
}

/** Looks up sizes, and downloads no weights. */
export function planOffline(): Promise<void> {
  return offlineTask.start(async (watch) => {
    useStorage.setState({ offline: { plan: await makePlan(watch) } });
  });
}

export function planBytes({ app, model, encoderBytes }: OfflinePlan): number {
  return (app.missingBytes ?? 0) + model.bytes + encoderBytes;
}

/** Loading the model stores it, and shows that it runs here. */
async function storeModel({ signal, onProgress }: Required<Watch>): Promise<void> {
  const stop = loadTask.useState.subscribe(({ progress }) => progress && onProgress(progress));
  signal.addEventListener('abort', loadTask.cancel);
  await loadModel();
  signal.removeEventListener('abort', loadTask.cancel);
  stop();
  passOnFailure(loadTask);
  if (!useModel.getState().info) throw new DOMException('The load was stopped.', 'AbortError');
}

/** Starts downloads, so call it only from a button that states the plan's size. */
export async function prepareOffline({ app, model, trigger }: OfflinePlan): Promise<void> {
  await offlineTask.start(async (watch) => {
    // Firefox asks the user, who may never answer.
    void navigator.storage.persist().then(refreshStorage);
    if (app.stored !== 'current') await storeCopy(watch);
    if (!model.loaded) await storeModel(watch);
    if (trigger) await runJob('loadTriggerEncoder', trigger.place, watch);
    useTriggers.setState({ missing: {} });
    useStorage.setState({ offline: { plan: await makePlan(watch), ready: true } });
  });
  // What was stored before a failure makes the sizes out of date.
  if (!useStorage.getState().offline?.ready) forgetPlan();
  await refreshStorage();
}
