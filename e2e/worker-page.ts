import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { type BrowserContext, expect } from '@playwright/test';
import { build } from 'vite';
import { startAppServer } from '../src/server/app-server.ts';
import { originOf } from './support/app.ts';

/** Serves a page that only starts a worker, which posts a message when it is ready. `file` is relative to this folder. */
export async function serveWorker(file: string, envFor?: (folder: string) => NodeJS.ProcessEnv) {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'thinktwice-')));
  const entry = JSON.stringify(path.relative(folder, path.join(import.meta.dirname, file)));
  const script = `new Worker(new URL(${entry}, import.meta.url), { type: 'module' }).onmessage = () => (document.title = 'ready')`;
  writeFileSync(path.join(folder, 'index.html'), `<script type="module">${script}</script>`);
  await build({
    root: folder,
    configFile: false,
    logLevel: 'error',
    worker: { format: 'es' },
    build: { minify: false },
  });
  const server = await startAppServer(path.join(folder, 'dist'), 0, { env: envFor?.(folder) });
  // These workers also talk to stand-in hubs, which the product's content policy bars.
  server.prependListener('request', (_request, response) => {
    const setHeader = response.setHeader.bind(response);
    response.setHeader = (name, value) =>
      name === 'Content-Security-Policy' ? response : setHeader(name, value);
  });
  const origin = originOf(server);
  return {
    origin,
    async open(context: BrowserContext) {
      const page = await context.newPage();
      const [worker] = await Promise.all([page.waitForEvent('worker'), page.goto(origin)]);
      await expect(page).toHaveTitle('ready');
      const call = (job: string, ...args: unknown[]) => worker.evaluate(`${job}(...${JSON.stringify(args)})`);
      return { page, worker, call };
    },
    close() {
      server.close().closeAllConnections();
      rmSync(folder, { recursive: true });
    },
  };
}

export type WorkerSite = Awaited<ReturnType<typeof serveWorker>>;
