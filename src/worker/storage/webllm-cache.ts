/** WebLLM keeps its downloads in caches of its own, under their addresses on the hub. */
import type { Download } from './downloads.ts';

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
