import { expect, test } from '@playwright/test';
import { CONTRACT } from '../tests/gpu/contract.ts';
import { serveWorker, type WorkerSite } from './worker-page.ts';

let site: WorkerSite;

test.beforeAll(async () => {
  site = await serveWorker('engine-worker.ts');
});

test.afterAll(() => site.close());

for (const backend of ['wasm', 'webgpu']) {
  test(`the ${backend} backend keeps the engine's contract`, async ({ context }) => {
    const { call } = await site.open(context);
    expect(await call('open', backend)).toMatch(new RegExp(`^${backend}: `));
    for (const title of Object.keys(CONTRACT)) await test.step(title, () => call('contract', title));
  });
}

test('a lost GPU device fails the running call and every later one', async ({ context }) => {
  const { call } = await site.open(context);
  await call('open', 'webgpu');
  expect(await call('loseDevice')).toEqual(['device-lost', 'device-lost']);
});

test("the device check catches SwiftShader's fault in long chunks, and finds paths that pass", async ({
  context,
}) => {
  const { call } = await site.open(context);
  await call('open', 'webgpu');
  expect(await call('check')).toEqual({
    backend: 'webgpu',
    notes: [expect.stringContaining('a long prompt')],
    unfused: undefined,
  });
});

test('a software adapter is never chosen by default', async ({ context }) => {
  expect(await (await site.open(context)).call('open')).not.toMatch(/software|swiftshader/i);
});

test('SmolLM2-135M equals PyTorch in f32, and stays near it in q8', async ({ context }) => {
  const { call } = await site.open(context);
  await call('open', 'wasm');
  const { error, kl } = (await call('parity')) as { error: number; kl: number };
  console.log(`browser: f32 within ${error.toExponential(1)} nats; q8 mean KL ${kl.toFixed(4)}`);
  expect(error).toBeLessThanOrEqual(0.01);
  expect(kl).toBeLessThanOrEqual(0.01);
});
