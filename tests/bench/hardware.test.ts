import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { answersOf, compare, faultOf } from '../../src/benchmark/hardware/compare.ts';
import { openSeeded, prepareSeeded } from '../../src/benchmark/hardware/seeded-model.ts';
import { MODEL_STEPS } from '../../src/benchmark/hardware/steps.ts';
import { readLoaderLog } from '../../src/benchmark/hardware/vulkan.ts';
import { CUDA_CHUNK } from '../../src/gpu/runtimes/cuda.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { parameterCount } from '../../src/models/architectures/table.ts';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';

const exact = { ...(await openNodeRuntime('cpu', 1)), roundsActivations: false };
const stepNamed = (name: string) => MODEL_STEPS.find((step) => step.name === name)!;

/** Each side makes its own checkpoint, so they agree only if the seed decides it. */
async function open(name: string, runtime: Runtime = exact) {
  const step = stepNamed(name);
  const engine = await openSeeded(step, await prepareSeeded(step, memoryStore()), runtime);
  onTestFinished(engine.dispose);
  return engine;
}

test('the large checkpoints have the parameters of Llama 3.2 1B and Llama 3.1 8B', () => {
  expect(['1B-q8', '8B-q4'].map((name) => parameterCount(stepNamed(name).config))).toEqual([
    1_235_814_400, 8_030_261_248,
  ]);
});

test('the comparison passes a sound engine, and fails one that is inexact or ignores steering', async () => {
  const reference = await open('qwen2-q4');
  const faultIn = async (engine) => faultOf(await compare(await answersOf(engine, 20), reference));
  const sound = await open('qwen2-q4', await openNodeRuntime('wasm', 1));
  expect(await faultIn(sound)).toBeUndefined();
  expect(await faultIn(await open('qwen2-q4', { ...exact, roundsActivations: true }))).toMatch(
    /^it is 0\.\d+ nats/,
  );
  expect(await faultIn({ ...sound, generate: ({ ids }, how) => sound.generate({ ids }, how) })).toMatch(
    /^steered/,
  );
});

test("cuda's chunks read a long prompt in fewer runs, with the same results", async () => {
  const runsWith = async (hostChunk?: Runtime['hostChunk']) => {
    let runs = 0;
    const createSession: Runtime['createSession'] = async (...what) => {
      const session = await exact.createSession(...what);
      const run = session.run.bind(session);
      return Object.assign(session, { run: (feeds, fetches) => (runs++, run(feeds, fetches)) });
    };
    const engine = await open('llama-f32', { ...exact, hostChunk, createSession });
    const [[logp]] = await engine.score({ ids: Array.from({ length: 600 }, (_, i) => i) }, [[1]]);
    return { runs, logp };
  };
  const usual = await runsWith();
  expect(usual.runs).toBe(10);
  expect(await runsWith(CUDA_CHUNK)).toEqual({ runs: 2, logp: expect.closeTo(usual.logp, 4) });
});

test("a library that a driver lacks is read from the Vulkan loader's log", () => {
  const log = `[Vulkan Loader] ERROR: libXext.so.6: cannot open shared object file: No such file or directory
[Vulkan Loader] ERROR | DRIVER: vkCreateInstance: Found no drivers!`;
  expect(readLoaderLog(log)).toEqual({ lacks: ['libXext.so.6', 'a Vulkan driver'] });
});

test('a backend that does not start leaves a report that says so, and another file is not replaced', async () => {
  const out = path.join(scratch(), 'report.json');
  const check = () =>
    cli(['check-hardware', '--backend', 'cuda', '--out', out], { CUDA_VISIBLE_DEVICES: '' });
  expect((await check()).code).toBe(1);
  const { verdict, steps } = JSON.parse(readFileSync(out, 'utf8'));
  expect([verdict, steps.length]).toEqual(['unavailable', 1 + MODEL_STEPS.length]);
  expect(steps[0].reason).toContain('The cuda backend is missing');

  writeFileSync(out, '{ "mine": 1 }');
  expect(await check()).toMatchObject({ code: 2, stderr: expect.stringContaining('is not a report') });
});
