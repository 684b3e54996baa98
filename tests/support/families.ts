/** The models that scripts/fixtures/tiny_families.py made, and their comparison with PyTorch on any backend. */
import { mean } from 'd3-array';
import { expect } from 'vitest';
import type { Engine } from '../../src/core/engine.ts';
import type { Backend, Weights } from '../../src/core/model-info.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { greedyError, largestGap, poolingError, type Reference } from '../gpu/reference.ts';
import { fixtureRepository, readFixture } from './fixtures.ts';

export const FAMILIES = ['mistral', 'qwen2', 'qwen3', 'smollm3'];

interface FamilyReference extends Reference {
  /** Each id's log-probability after the first, with the family's adapter. */
  adapted: { ids: number[]; logps: number[] };
  probe: { text: string; ids: number[] };
}

export const familyReference = (family: string): FamilyReference =>
  readFixture(`families/${family}-reference.json`);

/** The family's model, with some fields of its config.json changed. */
export const familyRepository = (family: string, changes: object = {}) =>
  fixtureRepository(`families/${family}`, {
    'config.json': JSON.stringify({ ...readFixture(`families/${family}/config.json`), ...changes }),
  });

export const scoresOf = async (engine: Engine, ids: number[], from = 1) =>
  (await engine.score({ ids: ids.slice(0, from) }, [ids.slice(from)]))[0];

export async function expectParity(family: string, backend: Backend) {
  const reference = familyReference(family);
  const [repository, runtime] = [await familyRepository(family), await openNodeRuntime(backend, 1)];
  const load = (weights: Weights) =>
    loadEngine({ repository, weights, runtime, store: memoryStore(), skipCheck: true });

  const f32 = await load('f32');
  const errors = [await greedyError(f32, reference), await poolingError(f32, reference)];
  await f32.dispose();
  console.log(`${family} on ${backend}: f32 within ${errors[0].toExponential(1)} nats`);
  expect(Math.max(...errors)).toBeLessThanOrEqual(1e-3);

  const prompt = reference.chats[0].ids;
  const ids = [...prompt, ...reference.cases[0].tokens.map((token) => token.ids[0])];
  for (const weights of ['q8', 'q4'] as const) {
    const engine = await load(weights);
    const logps = await scoresOf(engine, ids, prompt.length);
    await engine.dispose();
    const error = mean(logps, (logp, at) => largestGap([logp], [reference.quantized[weights][at]]));
    // The native CPU also rounds activations, to which random weights are far more sensitive than trained ones.
    expect(error, weights).toBeLessThanOrEqual(backend === 'cpu' ? 0.15 : 1e-3);
  }
}
