import { type BrowserContext, expect, test } from '@playwright/test';
import type { Token } from '../src/core/engine.ts';
import { CONTRACT } from '../tests/gpu/contract.ts';
import type { GpuCounts } from './support/gpu-counts.ts';
import type { MadeUpModel } from './support/made-up-model.ts';
import type { CountedRun } from './support/step-counts.ts';
import { serveWorker, type WorkerSite } from './worker-page.ts';

let site: WorkerSite;

test.beforeAll(async () => {
  site = await serveWorker('engine-worker.ts');
});

test.afterAll(() => site.close());

async function keepsContract(context: BrowserContext, backend: string) {
  const { call } = await site.open(context);
  expect(await call('open', backend)).toMatch(new RegExp(`^${backend}: `));
  for (const title of Object.keys(CONTRACT)) await test.step(title, () => call('contract', title));
  return call;
}

test("the wasm backend keeps the engine's contract", async ({ context }) => {
  await keepsContract(context, 'wasm');
});

// One page does all three, since compiling shaders in software is most of their time.
test('the webgpu backend keeps the contract, its faults are caught, and a lost device fails every call @long', async ({
  context,
}) => {
  test.setTimeout(720_000);
  const call = await keepsContract(context, 'webgpu');
  const extended: MadeUpModel = { architecture: 'extended', form: 'q8', layers: 2, vocabSize: 320 };
  expect(await call('fusionError', extended)).toBeLessThan(1e-4);
  // SwiftShader really is wrong in long chunks.
  expect(await call('check')).toEqual({
    backend: 'webgpu',
    notes: [expect.stringContaining('a long prompt')],
  });
  expect(await call('loseDevice')).toEqual(['device-lost', 'device-lost']);
});

/** A step takes `base + perLayer × layers`, whatever the vocabulary and the steering. A batch at q4 takes as many as at q8. */
const DISPATCHES = {
  q8: { base: 4, perLayer: 12 },
  q4: { base: 4, perLayer: 9 },
  f32: { base: 4, perLayer: 13 },
  offsets: { base: 6, perLayer: 21 },
};

test('a greedy step on WebGPU stays on the device, reads back once, and copies and allocates nothing', async ({
  context,
}) => {
  const { call } = await site.open(context);
  await call('open', 'webgpu');
  await call('forbidCpu');
  const small: MadeUpModel = { form: 'q8', layers: 1, vocabSize: 320 };
  // The last fallback's LogSoftmax does run on the CPU, which shows that the ban works.
  await expect(call('openUnfused', small)).rejects.toThrow('fallback to CPU EP has been explicitly disabled');

  const count = (model: MadeUpModel, runs: CountedRun[]) =>
    call('countSteps', model, runs) as Promise<GpuCounts[][]>;
  const alone: CountedRun = { rows: 1, steered: false, promptLength: 1, tokens: 4 };
  const crowd: CountedRun = { ...alone, rows: 3, steered: true };
  const cases: [MadeUpModel, CountedRun[]][] = [
    [{ form: 'q8', layers: 2, vocabSize: 49_152 }, [alone]],
    [{ ...small, layers: 3 }, [alone, { ...alone, steered: true }, crowd, { ...crowd, steered: false }]],
    ...(['q4', 'f32', 'offsets'] as const).map((form): (typeof cases)[number] => [
      { ...small, form, layers: 2 },
      [alone],
    ]),
  ];
  for (const [model, runs] of cases) {
    const { base, perLayer } = DISPATCHES[model.form];
    for (const [index, steps] of (await count(model, runs)).entries()) {
      const what = JSON.stringify([model, runs[index]]);
      const steady = {
        dispatches: base + perLayer * model.layers,
        submits: 2,
        readbacks: 1,
        buffersCreated: 0,
        copyBytes: 0,
      };
      // The first step sets up the batch, and the second is recorded.
      expect(steps.slice(2), what).toMatchObject([steady, steady]);
      expect(steps[3].readbackBytes / runs[index].rows, what).toBeLessThan(1000);
      // Embeddings, positions, predicted tokens, target ids, and the vectors of each steered layer.
      expect(steps[3].uploads, what).toBe(4 + (runs[index].steered ? runs[index].rows : 0));
    }
  }

  // A KV cache grows every 128 tokens: a buffer of keys and one of values for each layer, and one copy of the cache.
  const [growing] = await count(small, [{ ...alone, promptLength: 126, tokens: 5 }]);
  expect(growing.slice(1).map(({ copyBytes }) => copyBytes)).toEqual([0, 128 * 2 * 2 * 16 * 4, 0]);

  const deep = { ...small, layers: 2 };
  expect(await call('decodeCrowd', deep, true)).toEqual(await call('decodeCrowd', deep, false));

  type Summary = Pick<Token, 'top' | 'entropy'>;
  const { reduced, whole, mass } = (await call('summaryBothWays', { ...small, vocabSize: 9001 })) as {
    reduced: Summary;
    whole: Summary;
    mass: number;
  };
  expect(reduced.top).toEqual(whole.top);
  expect(reduced.entropy).toBeCloseTo(whole.entropy, 4);
  expect(mass).toBeCloseTo(1, 5);
});

test('a software adapter is never chosen by default', async ({ context }) => {
  expect(await (await site.open(context)).call('open')).not.toMatch(/software|swiftshader/i);
});

test('SmolLM2-135M equals PyTorch in f32, and stays near it in q8', async ({ context }) => {
  const { call } = await site.open(context);
  await call('open', 'wasm');
  const { error, kl } = (await call('parity')) as { error: number; kl: number };
  console.log(`browser: f32 within ${error.toExponential(1)} nats; q8 mean KL ${kl.toFixed(4)}`);
  expect(error).toBeLessThanOrEqual(1e-4);
  expect(kl).toBeLessThanOrEqual(0.002);
});
