/** Runs in a worker, where the browser's file system can be written. */
import { openBrowserRepository } from '../src/io/browser-repository.ts';
import { hashSource } from '../src/io/digest.ts';
import { opfsStore } from '../src/io/opfs-store.ts';
import { STORE_CONTRACT } from '../tests/io/store-contract.ts';

const jobs = {
  async contract() {
    const store = await opfsStore();
    const results: Record<string, unknown> = {};
    for (const [title, { run }] of Object.entries(STORE_CONTRACT)) {
      results[title] = await run(store);
      for (const { path } of await store.list('')) await store.remove(path);
    }
    return results;
  },

  async download(endpoint: string) {
    const repository = await openBrowserRepository('lab/tiny', await opfsStore(), { endpoint });
    try {
      const [source] = await repository.open(['model.safetensors'], {
        onProgress: ({ done }) => Object.assign(self, { done }),
      });
      return await hashSource(source!);
    } catch (error) {
      return (error as { code: string }).code;
    }
  },
};

Object.assign(self, jobs);
postMessage('ready');
