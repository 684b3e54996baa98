/** Our engine, loaded as the page loads it. */
import type { GpuCounts } from '../../e2e/support/gpu-counts.ts';
import { type DecodeOptions, decodeRate, faintSteer } from '../../src/benchmark/measure.ts';
import { openBrowserRuntime } from '../../src/gpu/runtimes/browser.ts';
import { type LoadedEngine, loadEngine } from '../../src/gpu/load.ts';
import { openBrowserRepository } from '../../src/io/browser-repository.ts';
import { opfsStore } from '../../src/io/opfs-store.ts';
import { meanKl, type Text } from '../kl.ts';
import { COUNTED_TOKENS, countStep, fetchExact, offer } from './contestant.ts';

let engine: LoadedEngine;

const jobs = {
  /** Says what computes. The device check is skipped, since its fallback would change the backend. */
  async load(model: string, backend: 'wasm' | 'webgpu', weights: 'q8' | 'q4'): Promise<string> {
    const store = await opfsStore();
    const repository = await openBrowserRepository(model, store, { endpoint: `${location.origin}/hub` });
    const runtime = await openBrowserRuntime(backend);
    engine = await loadEngine({ repository, weights, store, runtime, skipCheck: true });
    return runtime.device;
  },

  rate: (options: DecodeOptions): Promise<number> => decodeRate(engine, options),

  async kl({ ids, from }: Text): Promise<number> {
    return meanKl(await fetchExact(), await engine.distributions({ ids }, from));
  },

  count(ids: number[]): Promise<GpuCounts> {
    const steer = faintSteer(engine);
    return countStep(async (onToken) => {
      const decode = { maxTokens: COUNTED_TOKENS, plain: true };
      const tokens = engine.generate({ ids, steer }, decode)[Symbol.asyncIterator]();
      while (!(await tokens.next()).done) onToken();
    });
  },
};

export type OurJobs = typeof jobs;
offer(jobs);
