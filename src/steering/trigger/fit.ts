/** Trains a trigger on a frozen encoder, one layer at a time. */
import type { Encoder } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import type { Watch } from '../../core/progress.ts';
import { openMultiplier } from '../../gpu/multiply.ts';
import type { Runtime } from '../../gpu/runtimes/runtime.ts';
import {
  floatTensor,
  openSafetensors,
  safetensorsParts,
  type TensorToWrite,
  toFloat32,
} from '../../io/safetensors.ts';
import { sleep } from '../../io/sleep.ts';
import type { Store } from '../../io/store.ts';
import { isUsable } from '../pairs/format.ts';
import type { StoredPair } from '../pairs/pair-set.ts';
import { type Deltas, minus, stacked } from '../vectors.ts';
import type { TriggerCard } from './card.ts';
import { fittedTriggerParts, weightTensor } from './file.ts';
import { type Matrix, minusRow, type Multiply, rowOf, sumOfSquares } from './matrix.ts';
import { fitRidge, principalComponents, project } from './ridge.ts';
import { cardFor, type TrainingData } from './training-data.ts';
import { truncationNote } from './trigger.ts';

const FOLDER = 'embeddings/1';
const TENSOR = 'embeddings';
const TEXTS_PER_FILE = 64;

async function readSaved(cache: Store, path: string, count: number): Promise<Float32Array | undefined> {
  try {
    const source = await cache.open(path);
    const tensor = source && (await openSafetensors(source)).tensors.get(TENSOR);
    const values = await tensor?.read(0, count);
    return values && Number.isFinite(sumOfSquares(values)) ? values : undefined;
  } catch (error) {
    // A damaged file is made again.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Embeddings by text. They are kept in `cache`, so a stopped fit resumes and a second one starts at once. */
async function embedTexts(
  encoder: Encoder,
  texts: readonly string[],
  cache: Store,
  { signal, onProgress }: Watch = {},
): Promise<Map<string, Float32Array>> {
  const { revision, weights, hiddenSize, pooling } = encoder.info;
  const embeddings = new Map<string, Float32Array>();
  const report = (done: number): void =>
    onProgress?.({ label: 'Encoding questions', unit: 'items', done, total: texts.length });

  for (let start = 0; start < texts.length; start += TEXTS_PER_FILE) {
    const batch = texts.slice(start, start + TEXTS_PER_FILE);
    const path = `${FOLDER}/${fingerprint({ revision, weights, pooling, batch })}.safetensors`;
    let values = await readSaved(cache, path, batch.length * hiddenSize);
    if (!values) {
      const rows: Float32Array[] = [];
      for (const text of batch) {
        report(start + rows.length);
        await sleep(0, signal);
        rows.push((await encoder.encode(text)).embedding);
      }
      values = stacked(rows);
      await cache
        .write(path, safetensorsParts([floatTensor(TENSOR, [batch.length, hiddenSize], values)]))
        .catch((error: unknown) => {
          // The fit needs no cache to finish.
          if (!(error instanceof UserError && error.code === 'storage-full')) throw error;
        });
      report(start + batch.length);
    }
    const matrix = { rows: batch.length, columns: hiddenSize, values };
    batch.forEach((text, row) => embeddings.set(text, rowOf(matrix, row)));
  }
  return embeddings;
}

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
    const trigger = sumOfSquares(minus(wanted, predicted)) / unit;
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
