import { expect, test } from 'vitest';
import { loadBareEngine } from '../../src/benchmark/node-workloads.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { generated } from '../gpu/reference.ts';
import { fixtureRepository } from '../support/fixtures.ts';

test.each(['cpu', 'wasm'] as const)(
  'a bare model on %s picks the same tokens, and gives nothing else',
  async (backend) => {
    const choice = {
      repository: await fixtureRepository('tiny-llama'),
      weights: 'q8' as const,
      store: memoryStore(),
      runtime: await openNodeRuntime(backend, 1),
      skipCheck: true,
    };
    const [full, bare] = [await loadEngine(choice), await loadBareEngine(choice)];
    const answers = (engine: typeof full) =>
      Promise.all([[5, 6, 7], [9]].map((ids) => generated(engine, { ids }, { maxTokens: 8 })));

    expect(await answers(bare)).toEqual(
      (await answers(full)).map((tokens) =>
        tokens.map(({ id }) => ({ id, surprisal: 0, entropy: 0, top: [{ id, logp: 0 }] })),
      ),
    );
    const refusal = { code: 'bad-input', message: expect.stringContaining('only decodes greedily') };
    const context = { ids: [5, 6] };
    await expect(bare.pool(context, [0, 2])).rejects.toMatchObject(refusal);
    await expect(generated(bare, context, { maxTokens: 1, temperature: 1 })).rejects.toMatchObject(refusal);
    const steer = { layer: 0, from: 0, vector: new Float32Array(bare.info.hiddenSize).fill(1) };
    await expect(generated(bare, { ...context, steer }, { maxTokens: 1 })).rejects.toMatchObject(refusal);
    await Promise.all([full.dispose(), bare.dispose()]);
  },
);
