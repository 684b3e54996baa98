/** What the build, the server, the service worker and the page agree on. Paths start at the site's root. */

export const PAGE_FILE = 'index.html';
export const SERVICE_WORKER_FILE = 'service-worker.js';

/** Names where models come from: the hub on a static host, and /hub on our own server, which may name a judge and a served model too. */
export const HUB_FILE = 'hub.json';

/** Where our own server takes replies for its judge. */
export const JUDGE_ROUTE = 'judge';

/** Where our own server forwards to vLLM, and the file below it that describes that model. */
export const VLLM_ROUTE = 'vllm';
export const SERVED_MODEL_FILE = 'model.json';

/** Holds a `SiteListing`. */
export const LISTING_FILE = 'site.json';

/** A file in here is named by its content, so a stored copy is never out of date. */
export const ASSETS = 'assets/';

export interface SiteListing {
  /** A hash of all the files. */
  build: string;
  /** The script that this build's page starts. */
  entry: string;
  files: { path: string; size: number }[];
}

/** An offline copy is a cache named by this and its build. Sites under one host share their caches. */
export const copyPrefix = (root: string): string => `thinktwice ${root} `;

/** The names of the site's offline copies, newest first, whole or not. */
export async function copyNames(root: string): Promise<string[]> {
  return (await caches.keys()).filter((name) => name.startsWith(copyPrefix(root))).reverse();
}

/** The newest copy that is whole. Its page is stored last. */
export async function wholeCopy(root: string): Promise<string | undefined> {
  for (const cacheName of await copyNames(root))
    if (await caches.match(root + PAGE_FILE, { cacheName, ignoreVary: true })) return cacheName;
  return undefined;
}
