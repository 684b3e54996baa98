import { seededRandom } from '../../src/core/random.ts';
import { fittedTriggerParts, weightTensor } from '../../src/steering/trigger/file.ts';
import { randomDirection } from '../../src/steering/vectors.ts';
import { scriptedTrigger } from './scripted-trigger.ts';

const [LAYERS, WIDTH, ENCODER_WIDTH, RANK] = [4, 64, 32, 2];

/** The file of a trigger with random maps, from the tiny BERT to the tiny Llama. */
export function tinyTriggerFile(model: string, encoder: { name: string; revision: string }) {
  const random = seededRandom('tiny trigger');
  const matrix = (rows: number, columns: number) => ({
    rows,
    columns,
    values: randomDirection(rows * columns, random),
  });
  const mean = Array.from({ length: LAYERS }, () => randomDirection(WIDTH, random));
  const { card } = scriptedTrigger(() => mean[0]!, mean[0]!);
  const parts = fittedTriggerParts(
    {
      ...card,
      model: { ...card.model, name: model, architecture: 'llama', layers: LAYERS, hiddenSize: WIDTH },
      encoder: { ...encoder, weights: 'f32' },
      errors: mean.map(() => ({ trigger: 0.5, mean: 1 })),
    },
    { center: new Float32Array(ENCODER_WIDTH), basis: matrix(RANK, ENCODER_WIDTH) },
    mean,
    mean.map((_, layer) => weightTensor(layer, matrix(WIDTH, RANK))),
  );
  return Buffer.concat(parts);
}
