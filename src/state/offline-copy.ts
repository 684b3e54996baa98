/** The copy of the site that the service worker serves when the host is out of reach. */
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
import { startServiceWorker } from './isolation.ts';

export interface CopyState {
  stored: 'none' | 'current' | 'earlier';
  /** What storing the host's build would download. Absent while the host does not answer. */
  missingBytes?: number;
}

type SiteFile = SiteListing['files'][number];

const LISTING_PATIENCE_MS = 10_000;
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

/** An asset is the same in every build that has it. */
function atHand({ path }: SiteFile, cacheName: string): Promise<Response | undefined> {
  return caches.match(root + path, { ignoreVary: true, ...(!path.startsWith(ASSETS) && { cacheName }) });
}

export async function copyState(): Promise<CopyState> {
  checkBrowser();
  const whole = (await navigator.serviceWorker.getRegistration()) && (await wholeCopy(root));
  const listing = await fetchListing(AbortSignal.timeout(LISTING_PATIENCE_MS)).catch(() => undefined);
  if (!listing) return { stored: whole ? 'current' : 'none' };
  const name = copyPrefix(root) + listing.build;
  let missingBytes = 0;
  for (const file of listing.files) if (!(await atHand(file, name))) missingBytes += file.size;
  return { stored: !whole ? 'none' : whole === name ? 'current' : 'earlier', missingBytes };
}

async function keep(cache: Cache, path: string, response: Response): Promise<void> {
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
export async function storeCopy({ signal, onProgress }: Required<Watch>): Promise<void> {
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
      await keep(cache, file.path, (await atHand(file, name)) ?? (await fromHost(file.path, signal)));
    done += file.size;
  }
  const page = await fromHost(PAGE_FILE, signal);
  if (!(await page.clone().text()).includes(entry))
    throw new UserError('download-failed', 'The site is being updated. Try again in a few minutes.');
  await keep(cache, PAGE_FILE, page);
  for (const other of await copyNames(root)) if (other !== name) await caches.delete(other);
}
