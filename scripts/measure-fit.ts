/** Times a fit on 1,000 random pairs of the default model's shape: npx tsx scripts/measure-fit.ts [embedding width] */
import type { Encoder } from '../src/core/encoder.ts';
import { seededRandom } from '../src/core/random.ts';
import { openNodeRuntime } from '../src/gpu/runtimes/node.ts';
import { memoryStore } from '../src/io/memory-store.ts';
import { defaultSettings } from '../src/methods/settings.ts';
import { emptyTally } from '../src/steering/pairs/format.ts';
import type { PairSet, StoredPair } from '../src/steering/pairs/pair-set.ts';
import { fitTrigger } from '../src/steering/trigger/fit.ts';
import { trainingData } from '../src/steering/trigger/training-data.ts';

const PAIRS = 1000;
const random = seededRandom('fit');
const noise = (length: number): Float32Array => Float32Array.from({ length }, random);
const common = { name: 'noise', revision: '', weights: 'f32', backend: 'cpu' } as const;
const sizes = { layers: 32, hiddenSize: 960, vocabSize: 1, contextLength: 1, parameters: 0 };
const model = { ...common, ...sizes, architecture: 'llama', device: '' };

const deltas = noise(PAIRS * model.hiddenSize);
const pairs = Array.from({ length: PAIRS }, (_, row): StoredPair => {
  return { text: `${row}`, hash: `${row}`, transition: 'right-right', folder: 0, file: '', row };
});
const set: PairSet = {
  ...{ model, pairs, settings: defaultSettings(model), tally: emptyTally() },
  ...{ datasets: [], notes: [], readLayer: async () => deltas },
};
const hiddenSize = Number(process.argv[2] ?? 768);
const encoder: Encoder = {
  info: { ...common, hiddenSize, maxTokens: 512, pooling: 'cls', labels: [] },
  tokenize: () => ({ ids: [], truncated: false }),
  encode: async () => ({ embedding: noise(hiddenSize), logits: noise(0), truncated: false }),
};

const runtime = await openNodeRuntime('cpu', 1);
const start = process.cpuUsage();
await fitTrigger(trainingData(set), encoder, { runtime, cache: memoryStore() });
const { user, system } = process.cpuUsage(start);
console.log(`${((user + system) / 1e6).toFixed(1)} s of CPU time`);
