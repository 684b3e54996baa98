import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import { findFault, openWithFallbacks } from '../../src/gpu/check/check.ts';
import { KNOWN_ANSWERS } from '../../src/gpu/check/known-answers.ts';
import { type Probe, PROBES } from '../../src/gpu/check/probes.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { largestGap } from './reference.ts';

const cpu = await openNodeRuntime('cpu', 1);

/** The native runtime, with one operator doing something else. */
function swapping(from: string, to: string): Runtime {
  const swap = (graph: Uint8Array) =>
    Buffer.from(
      Buffer.from(graph).toString('latin1').replaceAll(`\x22\x03${from}`, `\x22\x03${to}`),
      'latin1',
    );
  return { ...cpu, createSession: (graph, files) => cpu.createSession(swap(graph), files) };
}

/** The native runtime, which drops the steering of one kind of run. */
function ignoringSteering(isHit: (feeds) => boolean): Runtime {
  return {
    ...cpu,
    async createSession(graph, files) {
      const session = await cpu.createSession(graph, files);
      const run = session.run.bind(session);
      const zeros = new cpu.Tensor(new Float32Array(128), [1, 128]);
      return Object.assign(session, {
        run: (feeds, fetches) => run(isHit(feeds) ? { ...feeds, 'steer.0': zeros } : feeds, fetches),
      });
    },
  };
}

test.each(Object.keys(PROBES) as Probe[])(
  'the known answers of %s are current, and the CPU gives them',
  async (probe) => {
    const exact = Object.values(await PROBES[probe](cpu, 'f32')).flat();
    expect(largestGap(exact, Object.values(KNOWN_ANSWERS[probe]).flat())).toBeLessThan(2e-4);
    expect(await findFault(cpu, probe)).toBeUndefined();
  },
);

test('a wrong result is caught, and named', async () => {
  expect(await findFault(swapping('Mul', 'Add'), 'bert')).toBe('wrong results for an encoder');
  expect(await findFault(swapping('Exp', 'Abs'), 'llama64')).toBe('wrong results for a single step');
  expect(
    await findFault(
      ignoringSteering(({ isChunk }) => !isChunk.data[0]),
      'llama64',
    ),
  ).toBe('wrong results for a steered batch, repeated steps');
  expect(
    await findFault(
      ignoringSteering(({ isChunk }) => isChunk.data[0]),
      'llama64',
    ),
  ).toBe('wrong results for a long prompt, repeated steps');
});

test('a load falls back to a path that passes, and says so', async () => {
  const repository = await fixtureRepository('tiny-llama');
  const engine = await loadEngine({
    repository,
    weights: 'q8',
    store: memoryStore(),
    runtime: swapping('Mul', 'Add'),
  });
  expect(engine.info.backend).toBe('wasm');
  expect(engine.notes).toEqual([expect.stringMatching(/^cpu .* failed the device check: .* Using wasm/)]);
  await engine.dispose();
});

test("with no path that passes the load fails, and a processor's pass is remembered", async () => {
  const store = memoryStore();
  const opened = (runtime) => openWithFallbacks({ runtime, store }, 'bert', async () => null);
  const faulty = { ...swapping('Mul', 'Add'), fallback: undefined };
  await expect(opened(faulty)).rejects.toMatchObject({ code: 'backend-unavailable' });
  await opened(cpu);
  expect((await opened(faulty)).notes).toEqual([]);
  await expect(opened({ ...faulty, processor: undefined })).rejects.toThrow('wrong results');
});

test.each(Object.keys(PROBES) as Probe[])(
  'wasm passes, within the tolerance for exact paths, %s',
  async (probe) => {
    expect(await findFault(await openNodeRuntime('wasm', 1), probe)).toBeUndefined();
  },
);

test('an optional GPU gives way when it is lost under a load, and a refusal by wasm then tells of both', async () => {
  const wasm = { ...cpu, backend: 'wasm' as const };
  const runtime = { ...cpu, backend: 'webgpu' as const, optional: true, fallback: async () => wasm };
  const opened = (onWasm: () => Promise<null>) =>
    openWithFallbacks({ runtime, store: memoryStore(), skipCheck: true }, 'bert', ({ backend }) =>
      backend === 'wasm' ? onWasm() : Promise.reject(new UserError('device-lost', 'gone')),
    );
  expect((await opened(async () => null)).notes).toEqual([
    'The webgpu backend did not start (gone), so this runs on wasm.',
  ]);
  await expect(opened(() => Promise.reject(new UserError('out-of-memory', 'Too large.')))).rejects.toThrow(
    'The webgpu backend did not start (gone). Too large.',
  );
});
