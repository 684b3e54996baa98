import { type BrowserContext, expect, test } from '@playwright/test';
import { CONTRACT } from '../tests/gpu/contract.ts';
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
test('the webgpu backend keeps the contract, its faults are caught, and a lost device fails every call', async ({
  context,
}) => {
  const call = await keepsContract(context, 'webgpu');
  // SwiftShader really is wrong in long chunks.
  expect(await call('check')).toEqual({
    backend: 'webgpu',
    notes: [expect.stringContaining('a long prompt')],
  });
  expect(await call('loseDevice')).toEqual(['device-lost', 'device-lost']);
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
