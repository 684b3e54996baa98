/** WebLLM keeps its downloads in the browser's caches, by their addresses, and not in our store. */
import { prebuiltOf } from '../../models/prebuilt.ts';

const CACHES = ['webllm/model', 'webllm/config'];

async function entriesOf(model: string): Promise<[Cache, Request][]> {
  if (!prebuiltOf(model)) return [];
  const entries: [Cache, Request][] = [];
  for (const cache of await Promise.all(CACHES.map((name) => caches.open(name)))) {
    for (const request of await cache.keys())
      if (request.url.includes(`/${model}/`)) entries.push([cache, request]);
  }
  return entries;
}

export async function webLlmBytes(model: string): Promise<number> {
  let bytes = 0;
  for (const [cache, request] of await entriesOf(model))
    bytes += (await (await cache.match(request))?.blob())?.size ?? 0;
  return bytes;
}

export async function removeFromWebLlm(model: string): Promise<void> {
  for (const [cache, request] of await entriesOf(model)) await cache.delete(request);
}
