/** Runs the engine's tests in a worker, as the page runs the engine. */
import { openBrowserRuntime } from '../src/gpu/runtimes/browser.ts';
import { importWebgpuBuild } from '../src/gpu/runtimes/browser-webgpu.ts';
import type { Runtime } from '../src/gpu/runtimes/runtime.ts';
import { openWithFallbacks } from '../src/gpu/check/check.ts';
import { loadEngine } from '../src/gpu/load.ts';
import { blobRepository, openBrowserRepository } from '../src/io/browser-repository.ts';
import { memoryStore } from '../src/io/memory-store.ts';
import { opfsStore } from '../src/io/opfs-store.ts';
import reference from '../tests/fixtures/smollm2-135m-reference.json' with { type: 'json' };
import {
  answerDistributions,
  generated,
  greedyError,
  largestGap,
  meanKl,
  type Reference,
} from '../tests/gpu/reference.ts';
import { checkContract } from '../tests/gpu/rig.ts';
import { type MadeUpModel, openMadeUp } from './support/made-up-model.ts';
import { type CountedRun, countSteps } from './support/step-counts.ts';

const FIXTURES = import.meta.glob<string>('../tests/fixtures/tiny-{llama,bert}/*', {
  query: '?url',
  import: 'default',
  eager: true,
});

async function fixture(name: string) {
  const files = Object.entries(FIXTURES).filter(([path]) => path.includes(`/${name}/`));
  const fetched = files.map(
    async ([path, url]) => [path.split('/').at(-1)!, await (await fetch(url)).blob()] as const,
  );
  return blobRepository(name, await Promise.all(fetched));
}

let runtime: Runtime;
const store = memoryStore();

const jobs = {
  async open(backend?: 'wasm' | 'webgpu') {
    runtime = await openBrowserRuntime(backend);
    return `${runtime.backend}: ${runtime.device}`;
  },

  contract: (title: string) => checkContract(title, runtime, fixture),

  countSteps: (model: MadeUpModel, runs: CountedRun[]) => countSteps(runtime, model, runs),

  /** From now on, a graph with an operator that the GPU lacks fails to load. */
  async forbidCpu() {
    const { InferenceSession } = await importWebgpuBuild();
    const create = InferenceSession.create.bind(InferenceSession);
    const extra = { session: { disable_cpu_ep_fallback: '1' } };
    InferenceSession.create = ((graph: Uint8Array, options: object) =>
      create(graph, { ...options, extra })) as typeof create;
  },

  async openUnfused(model: MadeUpModel) {
    await openMadeUp({ ...runtime, gpu: { ...runtime.gpu!, fusedChunk: 0 } }, model);
  },

  /** The largest gap in nats between the fused attention operator and the plain ones, over a chunk and a step. */
  async fusionError(model: MadeUpModel) {
    const logps = async (fusedChunk: number) => {
      const engine = await openMadeUp({ ...runtime, gpu: { ...runtime.gpu!, fusedChunk } }, model);
      const rows = await engine.distributions({ ids: [5, 90, 7, 200, 31] }, 0);
      await engine.dispose();
      return rows.flatMap((row) => [...row]);
    };
    return largestGap(await logps(4), await logps(0));
  },

  /** The first token, and what the whole distribution says that it should be. */
  async summaryBothWays(model: MadeUpModel) {
    const engine = await openMadeUp(runtime, model);
    const [{ top, entropy }] = await generated(engine, { ids: [5] }, { maxTokens: 1 });
    const [logps] = await engine.distributions({ ids: [5] }, 0);
    await engine.dispose();
    const ranked = Array.from(logps, (logp, id) => ({ id, logp })).sort((a, b) => b.logp - a.logp);
    return {
      reduced: { top, entropy },
      whole: {
        top: ranked.slice(0, 5),
        entropy: logps.reduce((sum, logp) => sum - Math.exp(logp) * logp, 0),
      },
      mass: logps.reduce((sum, logp) => sum + Math.exp(logp), 0),
    };
  },

  /** Rows of unequal lengths, some steered, that leave in turn and outgrow their KV cache. */
  async decodeCrowd(model: MadeUpModel, replays: boolean) {
    // A pass that fetches hidden states is never replayed.
    const engine = await openMadeUp(runtime, model, (transformer) => ({
      ...transformer,
      forward: (pass) => transformer.forward({ ...pass, wantsHidden: !replays }),
    }));
    const vector = new Float32Array(engine.info.hiddenSize).fill(0.5);
    const answers = await Promise.all(
      [2, 58, 122].map((length, row) => {
        const ids = Array.from({ length }, (_, i) => row + i);
        const steer = row > 0 ? { layer: row - 1, from: length + 2 * row, vector } : undefined;
        return generated(engine, { ids, steer }, { maxTokens: 12 + 4 * row });
      }),
    );
    await engine.dispose();
    return answers;
  },

  async loseDevice() {
    const repository = await fixture('tiny-llama');
    const engine = await loadEngine({ repository, weights: 'q8', store, runtime, skipCheck: true });
    const running = generated(engine, { ids: [5, 6] }, { maxTokens: 200 }).catch(({ code }) => code);
    await generated(engine, { ids: [5, 6] }, { maxTokens: 2 });
    runtime.gpu!.device.destroy();
    return [await running, await engine.score({ ids: [7] }, [[8]]).catch(({ code }) => code)];
  },

  /** Starts from the path that a hardware GPU would take. */
  async check() {
    const fastest = { ...runtime, gpu: { ...runtime.gpu!, fusedChunk: 128 }, fallback: async () => runtime };
    const { runtime: proven, notes } = await openWithFallbacks(
      { runtime: fastest, store },
      'llama64',
      async () => null,
    );
    return { backend: proven.backend, notes };
  },

  /** Goes on with the path that a load would take, and tells what the device check found against faster ones. */
  async settle() {
    const notes = [];
    for (const probe of ['llama64', 'llama128', 'bert'] as const) {
      const opened = await openWithFallbacks({ runtime, store }, probe, async () => null);
      runtime = opened.runtime;
      notes.push(...opened.notes);
    }
    return { fusedChunk: runtime.gpu?.fusedChunk, notes };
  },

  /** For scripts/bench-software-gpu.ts. */
  async nextToken(model: string, ids: number[]) {
    const store = await opfsStore();
    const repository = await openBrowserRepository(model, store, { endpoint: `${location.origin}/hub` });
    const engine = await loadEngine({ repository, weights: 'q4', store, runtime, skipCheck: true });
    console.log('loaded');
    return (await generated(engine, { ids }, { maxTokens: 1 }))[0];
  },

  async parity() {
    const load = async (weights: 'f32' | 'q8') => {
      const store = memoryStore();
      const model = 'HuggingFaceTB/SmolLM2-135M-Instruct';
      const repository = await openBrowserRepository(model, store, { endpoint: `${location.origin}/hub` });
      return loadEngine({ repository, weights, store, runtime });
    };
    const f32 = await load('f32');
    const error = await greedyError(f32, reference as Reference, 5);
    const exact = await answerDistributions(f32, reference as Reference);
    await f32.dispose();
    return { error, kl: meanKl(exact, await answerDistributions(await load('q8'), reference as Reference)) };
  },
};

Object.assign(self, jobs);
postMessage('ready');
