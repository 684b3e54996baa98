/**
 * Adds the headers that a static host can't send, and serves the offline copy when the host is out of
 * reach. It stores nothing itself and asks the host first, so it never holds back a new deployment.
 */
import { ASSETS, PAGE_FILE, wholeCopy } from '../share/site.ts';

/** Set by the build. */
declare const ISOLATION_HEADERS: Record<string, string>;
declare const CONTENT_POLICY: string;

/** What a service worker has beyond TypeScript's DOM library. */
declare const self: {
  registration: ServiceWorkerRegistration;
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(
    type: 'install' | 'activate' | 'fetch',
    listener: (event: {
      request: Request;
      respondWith(response: Promise<Response>): void;
      waitUntil(work: Promise<unknown>): void;
    }) => void,
  ): void;
};

/** How long a bad network may keep a visitor from a copy that is at hand. */
const PATIENCE_MS = 3000;

const root = self.registration.scope;

async function storedFile(path: string): Promise<Response | undefined> {
  const cacheName = await wholeCopy(root);
  return cacheName ? caches.match(root + path, { cacheName, ignoreVary: true }) : undefined;
}

async function answer(request: Request, path: string): Promise<Response> {
  const stored = await storedFile(path).catch(() => undefined);
  if (path.startsWith(ASSETS)) return stored ?? fetch(request);
  // Without `no-cache`, a page from the browser's own cache could name scripts that are gone.
  const fresh = fetch(request.url, { cache: 'no-cache', redirect: request.redirect });
  if (!stored) return fresh;
  return Promise.race([
    fresh.then(
      (response) => (response.status < 400 ? response : stored),
      () => stored,
    ),
    new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MS, stored)),
  ]);
}

function isolated(request: Request, response: Response): Response {
  if (!response.ok || response.headers.has('Cross-Origin-Embedder-Policy')) return response;
  const headers = new Headers(response.headers);
  for (const [name, value] of Object.entries(ISOLATION_HEADERS)) headers.set(name, value);
  // The page carries its own policy, which may be newer than this one.
  if (request.destination === 'worker') headers.set('Content-Security-Policy', CONTENT_POLICY);
  return new Response(response.body, { status: response.status, headers });
}

self.addEventListener('install', (event) => event.waitUntil(self.skipWaiting()));
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));
self.addEventListener('fetch', (event) => {
  const { request } = event;
  // Downloads of models, and of the offline copy itself, are `no-store`.
  if (request.method !== 'GET' || request.cache === 'no-store' || !request.url.startsWith(root)) return;
  const path = request.url.slice(root.length).replace(/[?#].*/, '') || PAGE_FILE;
  if (request.mode === 'navigate' && path !== PAGE_FILE) return;
  event.respondWith(answer(request, path).then((response) => isolated(request, response)));
});
