import { seededRandom } from '../../src/core/random.ts';
import { madeUpTensors } from '../../src/gpu/check/probes.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { fixtureRepository } from './fixtures.ts';
import { tinyConfig } from './tiny-engine.ts';

/** Llama 3.1's kind of scaling, over a span so short that a few tokens show it. */
export const LLAMA3_ROPE = {
  rope_type: 'llama3',
  rope_theta: 500,
  factor: 8,
  low_freq_factor: 1,
  high_freq_factor: 4,
  original_max_position_embeddings: 32,
};

/** The tiny model's tokenizer with another configuration, and weights that are made up as they are read. */
export async function randomLlama(changes: object) {
  const checkpoint = await openCheckpoint(await fixtureRepository('tiny-llama', tinyConfig(changes)));
  const description = await checkpoint.describe();
  const tensors = madeUpTensors((name, rows, columns) => {
    async function readRows(start: number, count: number) {
      const random = seededRandom(name, start);
      const spread = (name.startsWith('lm_head') ? 10 : 5) / Math.sqrt(columns);
      return Float32Array.from({ length: count * columns }, () =>
        rows === 1 ? 0.5 + random() : spread * (random() - 0.5),
      );
    }
    return { name, rows, columns, readRows };
  });
  return { description, tensors };
}
