/** Gives each contestant a Chromium of its own, with a cross-origin isolated page that starts its worker. */
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { serveWorker } from '../e2e/worker-page.ts';
import { temporaryBrowser } from '../scripts/temporary-browser.ts';
import { folderOf } from './cache.ts';
import { peakBytesOf, settle } from './processes.ts';
import { PEER_PACKAGES } from './setup.ts';

export interface Tab<Jobs> {
  /** Each call returns only once the page is idle again. */
  jobs: Jobs;
  /** Of the page's process, which holds its workers. */
  peakBytes(): number;
  close(): Promise<void>;
}

/** `worker` names a file of browser/. */
export async function openTab<Jobs extends object>(
  worker: string,
  model: string,
  gpu = false,
): Promise<Tab<Jobs>> {
  const { context, close: closeBrowser } = await temporaryBrowser(gpu);
  const site = await serveWorker(`../bench/browser/${worker}.ts`, (folder) => {
    symlinkSync(PEER_PACKAGES, path.join(folder, 'dist', 'peers'));
    symlinkSync(folderOf(model), path.join(folder, 'dist', 'model'));
    return process.env;
  });
  const { call } = await site.open(context);
  const session = await context.browser()!.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const pages = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);

  async function perform(job: string, args: unknown[]): Promise<unknown> {
    const result = await call(job, ...args);
    await settle(
      worker,
      processInfo.map(({ id }) => id),
    );
    return result;
  }

  return {
    jobs: new Proxy({} as Jobs, {
      get:
        (_, job: string) =>
        (...args: unknown[]) =>
          perform(job, args),
    }),
    peakBytes: () => Math.max(...pages.map(peakBytesOf)),
    async close() {
      await closeBrowser();
      site.close();
    },
  };
}

export async function withTab<Jobs, Result>(
  opening: Promise<Tab<Jobs>>,
  use: (jobs: Jobs) => Promise<Result>,
): Promise<Result> {
  const tab = await opening;
  try {
    return await use(tab.jobs);
  } finally {
    await tab.close();
  }
}
