/** Trains a trigger on a frozen encoder, one layer at a time. */
import type { Encoder } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { openMultiplier } from '../../gpu/multiply.ts';
import type { Runtime } from '../../gpu/runtimes/runtime.ts';
import { type TensorToWrite, toFloat32 } from '../../io/safetensors.ts';
import { sleep } from '../../io/sleep.ts';
import type { Store } from '../../io/store.ts';
import type { StoredPair } from '../pairs/pair-set.ts';
import { isUsable } from '../pairs/tally.ts';
import { type Deltas, stacked } from '../vectors.ts';
import type { TriggerCard } from './card.ts';
import { embedTexts } from './embed.ts';
import { fittedTriggerParts, weightTensor } from './file.ts';
import { type Matrix, minusRow, type Multiply, sumOfSquares } from './matrix.ts';
import { fitRidge, principalComponents, project } from './ridge.ts';
import { cardFor, type TrainingData } from './training-data.ts';
import { truncationNote } from './trigger.ts';

export interface FitOptions extends Watch {
  /** Makes the large products. The encoder's will do. */
  runtime: Runtime;
  /** Keeps the embeddings. */
  cache: Store;
  /** Keep only this many principal components of the embeddings, for a smaller file. */
  rank?: number;
  onNote?: (note: string) => void;
}

export interface Fitted {
  card: TriggerCard;
  /** The trigger's file, in pieces: for a `Blob`, or for `Store.write` one after another. */
  parts: Uint8Array[];
}

async function fitLayers(
  data: TrainingData,
  encoder: Encoder,
  multiply: Multiply,
  options: FitOptions,
): Promise<Fitted> {
  const { set, train, heldOut } = data;
  const { cache, rank, signal, onProgress, onNote } = options;
  const { layers, hiddenSize } = set.model;
  const texts = set.pairs.filter(isUsable).map(({ text }) => text);
  const long = texts.filter((text) => encoder.tokenize(text).truncated).length;
  if (long > 0) onNote?.(truncationNote(encoder, `${long} of the ${texts.length} questions`));
  const embeddings = await embedTexts(encoder, texts, cache, options);
  const inputsOf = (pairs: readonly StoredPair[]): Matrix => ({
    rows: pairs.length,
    columns: encoder.info.hiddenSize,
    values: stacked(pairs.map(({ text }) => embeddings.get(text)!)),
  });

  async function pause(done: number): Promise<void> {
    onProgress?.({ label: 'Fitting layers', unit: 'items', done, total: layers });
    await sleep(0, signal);
  }
  await pause(0);
  const components = principalComponents(inputsOf(train), rank);
  const heldOutScores = project(components, inputsOf(heldOut));
  const card = {
    ...cardFor(data, 'fit', encoder.info),
    errors: [] as TriggerCard['errors'],
    strengths: [] as number[],
  };
  const mean: Deltas = [];
  const weights: TensorToWrite[] = [];

  for (let layer = 0; layer < layers; layer++) {
    const both = await set.readLayer(layer, [...train, ...heldOut]);
    const rowsOf = (from: number, rows: number): Matrix => ({
      rows,
      columns: hiddenSize,
      values: both.subarray(from * hiddenSize, (from + rows) * hiddenSize),
    });
    const targets = rowsOf(0, train.length);
    const { weight, bias, strength } = await fitRidge(components, targets, multiply);
    const tensor = weightTensor(layer, weight);

    // The error is that of the weights as they are stored.
    const stored = toFloat32(tensor.dtype, new Uint8Array(tensor.data.buffer as ArrayBuffer));
    const predicted = await multiply(heldOutScores.values, stored, weight.columns);
    const wanted = minusRow(rowsOf(train.length, heldOut.length), bias).values;
    const unit = (sumOfSquares(targets.values) / train.length || 1) * heldOut.length;
    const trigger = sumOfSquares(wanted.map((value, at) => value - predicted[at]!)) / unit;
    if (!Number.isFinite(trigger)) {
      throw new UserError('non-finite', [
        `The Δ of layer ${layer} are too large for 16 bits. Make the pairs again with `,
        { code: 'mean-pooling' },
        '.',
      ]);
    }
    card.errors.push({ trigger, mean: sumOfSquares(wanted) / unit });
    card.strengths.push(strength);
    mean.push(bias);
    weights.push(tensor);
    await pause(layer + 1);
  }
  return { card, parts: fittedTriggerParts(card, components, mean, weights) };
}

export async function fitTrigger(data: TrainingData, encoder: Encoder, options: FitOptions): Promise<Fitted> {
  const { multiply, dispose } = await openMultiplier(options.runtime);
  return fitLayers(data, encoder, multiply, options).finally(dispose);
}
