/** The hardware check's bundle on a software adapter, and what names a missing library. These need Linux. */
import { execFileSync, spawn } from 'node:child_process';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { missingCudaLibraries } from '../../src/gpu/runtimes/cuda.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { scratch } from '../io/hub-fixture.ts';
import { outputOf } from '../support/cli.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
const bundle = path.join(folder, 'check.run');

beforeAll(() => {
  // The fastest compression saves a minute, and still has to meet the limit on size.
  const env = { ...process.env, XZ_OPT: '-0' };
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/hardware-check/bundle.ts', bundle], { env });
});
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs far from the checkout, with no library path, and leaves nothing but its report. */
async function check(args: string[], VK_ICD_FILENAMES = process.env.VK_ICD_FILENAMES, file = bundle) {
  const cwd = scratch();
  const env = { PATH: '/usr/bin:/bin', TMPDIR: cwd, VK_ICD_FILENAMES };
  const { code } = await outputOf(spawn('sh', [file, ...args], { cwd, env }));
  expect(readdirSync(cwd)).toEqual(['hardware-report.json']);
  return { code, ...JSON.parse(readFileSync(path.join(cwd, 'hardware-report.json'), 'utf8')) };
}

test('the bundle checks a model against the CPU, and tells that the adapter is software', async () => {
  expect(await check(['--only', 'qwen3-q4'])).toMatchObject({
    code: 0,
    verdict: 'passed',
    adapter: { name: expect.stringContaining('llvmpipe'), software: true },
    steps: [{ name: 'device' }, { name: 'qwen3-q4', comparison: { promptTokens: 70 } }],
  });
});

test('at its time limit it stops a step, skips the others, and says so', async () => {
  expect(await check(['--only', '1B-q8', '--minutes', '0.001'])).toMatchObject({
    code: 1,
    verdict: 'partial',
    steps: [{ status: 'unfinished' }, { status: 'skipped', reason: expect.stringContaining('were left') }],
  });
});

test('its report names a missing driver, and a bundle that was cut short', async () => {
  const manifest = path.join(folder, 'gone.json');
  const ICD = { library_path: 'libvulkan_gone.so', api_version: '1.3.0' };
  writeFileSync(manifest, JSON.stringify({ file_format_version: '1.0.0', ICD }));
  expect(await check([], manifest)).toMatchObject({
    code: 1,
    verdict: 'unavailable',
    lacks: expect.arrayContaining(['libvulkan_gone.so', 'a Vulkan driver']),
  });
  const cut = path.join(folder, 'cut.run');
  writeFileSync(cut, readFileSync(bundle).subarray(0, 1e5));
  expect(await check([], manifest, cut)).toMatchObject({
    code: 1,
    lacks: [expect.stringContaining('whole copy')],
  });
});

test("cuda names its provider, or else the provider's own missing libraries, and turns TF32 off", async () => {
  const place = scratch();
  expect(missingCudaLibraries(place)).toContain('libonnxruntime_providers_cuda.so');
  // Away from its folder, the binding is a library whose dependency is missing.
  const binding = `node_modules/onnxruntime-node/bin/napi-v6/linux/${process.arch}/onnxruntime_binding.node`;
  for (const name of ['cuda', 'shared'])
    copyFileSync(binding, path.join(place, `libonnxruntime_providers_${name}.so`));
  expect(missingCudaLibraries(place).filter((name) => name !== 'libcuda.so.1')).toEqual([
    'libonnxruntime.so.1',
  ]);

  await expect(openNodeRuntime('cuda')).rejects.toThrow(
    /libonnxruntime_providers_cuda\.so.* could not be found/,
  );
  expect(process.env.NVIDIA_TF32_OVERRIDE).toBe('0');
});
