/** Threads need isolation headers, which the service worker adds where the host does not. */
import { SERVICE_WORKER_FILE } from '../share/site.ts';
import { sleep } from '../io/sleep.ts';

/** Past this, the first visit goes on with one thread, and the next one gets more. */
const START_TIMEOUT_MS = 3000;
const RELOADED = 'thinktwice.reloaded';

export async function startServiceWorker(): Promise<void> {
  await navigator.serviceWorker.register(SERVICE_WORKER_FILE);
  await navigator.serviceWorker.ready;
}

async function shouldReload(): Promise<boolean> {
  // A browser that stays unisolated must not reload for ever.
  const reloaded = sessionStorage.getItem(RELOADED);
  sessionStorage.removeItem(RELOADED);
  if (crossOriginIsolated || reloaded || window !== window.top) return false;
  if (!(await Promise.race([startServiceWorker().then(() => true), sleep(START_TIMEOUT_MS)]))) return false;
  sessionStorage.setItem(RELOADED, 'yes');
  return true;
}

/** May reload the page once, so call it before anything is drawn. */
export async function isolatePage(): Promise<void> {
  // The check throws where the browser has no service workers or no storage.
  if (!(await shouldReload().catch(() => false))) return;
  location.reload();
  await sleep(START_TIMEOUT_MS);
}
