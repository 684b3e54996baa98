import { once } from 'node:events';
import { createServer } from 'node:http';
import type { BrowserContext } from '@playwright/test';
import sirv from 'sirv';
import type { FakeHub } from '../../tests/support/fake-hub.ts';
import { APP, originOf } from './app.ts';

const FOLDER = '/papers/thinktwice/';

/** No name resolves, so a request that a test does not answer goes nowhere. */
export const NO_NETWORK = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

/** Serves the build as GitHub Pages would: in a folder, with no headers of ours, cached for ten minutes. */
export async function startStaticHost() {
  const files = sirv(APP, { maxAge: 600 });
  const replaced = new Map<string, { type: string; body: string }>();
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url!);
    if (!request.url!.startsWith(FOLDER)) return response.writeHead(404).end();
    request.url = request.url!.slice(FOLDER.length - 1);
    const file = replaced.get(request.url.slice(1) || 'index.html');
    if (file) response.writeHead(200, { 'content-type': file.type }).end(file.body);
    else files(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: originOf(server) + FOLDER,
    /** Files of a later deployment, by path. */
    replaced,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** Answers huggingface.co from `hub`. */
export function routeHub(context: BrowserContext, hub: FakeHub) {
  return context.route('https://huggingface.co/**', async (route) => {
    const url = route.request().url().replace('https://huggingface.co', hub.endpoint);
    await route.fulfill({ response: await route.fetch({ url }) });
  });
}
