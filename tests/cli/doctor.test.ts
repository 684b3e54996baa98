import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';

const noGpu = { CUDA_VISIBLE_DEVICES: '' };

test('doctor tries each backend, and never shows the token', async () => {
  const { code, stdout, stderr } = await cli(['doctor', '--json'], { ...noGpu, HF_TOKEN: 'hf_secret' });
  const ok = Object.fromEntries(JSON.parse(stdout).findings.map(({ name, ok }) => [name, ok]));
  expect([code, ok['Backend cpu'], ok['Backend wasm'], ok['Backend cuda']]).toEqual([0, true, true, false]);
  expect(stdout).toContain('with a token');
  expect(stdout + stderr).not.toContain('hf_secret');
});

test('a backend that is absent is refused, not replaced', async () => {
  const { code, stderr } = await cli(
    ['ask', 'Hi', '--model', fixturePath('tiny-llama'), '--backend', 'cuda'],
    noGpu,
  );
  expect([code, stderr]).toEqual([2, expect.stringContaining('The cuda backend is missing')]);
});

test("ONNX Runtime's telemetry stays off, so it leaves no device id", async () => {
  const home = scratch();
  // It also turns itself off in CI, which would hide a fault.
  const { code } = await cli(['ask', 'Hi', '--model', fixturePath('tiny-llama'), '--backend', 'cpu'], {
    HOME: home,
    XDG_CACHE_HOME: home,
    CI: '',
    ORT_DISABLE_TELEMETRY: '',
  });
  expect(code).toBe(0);
  expect(readdirSync(home, { recursive: true }).join()).not.toContain('onnxruntime');
});
