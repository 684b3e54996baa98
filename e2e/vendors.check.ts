/** The engine's contract on the shaders that ONNX Runtime writes for each vendor, run by SwiftShader. */
import { expect, test } from '@playwright/test';
import { CONTRACT } from '../tests/gpu/contract.ts';
import { disguiseAdapter, VENDORS } from './support/disguise.ts';
import { serveWorker, type WorkerSite } from './worker-page.ts';

let site: WorkerSite;

test.beforeAll(async () => {
  site = await serveWorker('engine-worker.ts');
});

test.afterAll(() => site.close());

for (const disguise of VENDORS) {
  test(
    `the shaders for ${disguise.vendor} pass the device check and keep the contract`,
    { tag: '@vendors' },
    async ({ context }) => {
      test.setTimeout(1_200_000);
      const { worker, call } = await site.open(context);
      await worker.evaluate(disguiseAdapter, disguise);
      expect(await call('open')).toBe(`webgpu: ${disguise.vendor} ${disguise.architecture}`);
      // Intel's shader for long chunks is wrong on SwiftShader, as the undisguised one is.
      expect(await call('settle')).toMatchObject({ fusedChunk: disguise.vendor === 'intel' ? 31 : 128 });
      for (const title of Object.keys(CONTRACT)) await test.step(title, () => call('contract', title));
    },
  );
}
