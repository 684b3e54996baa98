/** Reads and writes a trigger: one safetensors file, which docs/formats.md describes. */
import { LRUCache } from 'lru-cache';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { parseJson, validateVersioned } from '../../core/validate.ts';
import { hashSource } from '../../io/digest.ts';
import { fixedRepository, type Repository } from '../../io/repository.ts';
import {
  elementCount,
  floatTensor,
  openSafetensors,
  type Safetensors,
  safetensorsParts,
  type StoredTensor,
  type TensorToWrite,
} from '../../io/safetensors.ts';
import { type ByteSource, bytesSource } from '../../io/source.ts';
import { type Deltas, stacked } from '../vectors.ts';
import { CARD_KEY, TRIGGER_VERSION, type TriggerCard, triggerCardSchema } from './card.ts';
import { type Matrix, rowOf, sumOfSquares } from './matrix.ts';
import type { Components } from './ridge.ts';

const ENCODER_KEY = 'encoder/';
/** Enough for a sweep's layers, and far less than all of a large model's. */
const REMEMBERED_LAYERS = 8;

const weightName = (layer: number): string => `weight.${layer}`;

export interface TriggerFile {
  name: string;
  /** Of its content, for a job's identity. */
  hash: string;
  card: TriggerCard;
  /** The mean Δ of its training pairs. */
  mean: Deltas;
  bias: Deltas;
  center: Float32Array;
  basis?: Matrix;
  weight(layer: number): Promise<Matrix>;
  /** A fine-tuned trigger's own encoder, for `loadEncoder`. */
  encoder?: Repository;
}

export function weightTensor(layer: number, { rows, columns, values }: Matrix): TensorToWrite {
  return floatTensor(weightName(layer), [rows, columns], values, 'F16');
}

/** The pieces of a fitted trigger's file. Its inputs are centred, so its bias is the mean. */
export function fittedTriggerParts(
  card: TriggerCard,
  { center, basis }: Pick<Components, 'center' | 'basis'>,
  mean: Deltas,
  weights: readonly TensorToWrite[],
): Uint8Array[] {
  const tensors = [
    ...['mean', 'bias'].map((name) => floatTensor(name, [mean.length, card.model.hiddenSize], stacked(mean))),
    floatTensor('center', [center.length], center),
    floatTensor('basis', [basis.rows, basis.columns], basis.values),
    ...weights,
  ];
  return safetensorsParts(tensors, { [CARD_KEY]: JSON.stringify(card) });
}

function cardOf(name: string, { metadata }: Safetensors): TriggerCard {
  const text = metadata[CARD_KEY];
  if (text === undefined) {
    throw new UserError(
      'bad-input',
      `${name} is a safetensors file, but no trigger. \`train trigger\` makes one from pairs.`,
    );
  }
  const what = `The card of ${name}`;
  return validateVersioned(triggerCardSchema, TRIGGER_VERSION, parseJson(text, what), what);
}

/** Reads the card alone, and checks no tensor. */
export async function readTriggerCard(source: ByteSource): Promise<TriggerCard> {
  return cardOf(source.name, await openSafetensors(source));
}

function encoderOf(source: ByteSource, { metadata }: Safetensors, hash: string): Repository {
  const texts = Object.entries(metadata)
    .filter(([key]) => key.startsWith(ENCODER_KEY))
    .map(
      ([key, text]) =>
        [key.slice(ENCODER_KEY.length), bytesSource(key, new TextEncoder().encode(text))] as const,
    );
  return fixedRepository(source.name, hash.slice(0, 16), new Map([...texts, ['model.safetensors', source]]));
}

/** Checks the whole file, one tensor at a time. The maps of its layers are read again when they are used. */
export async function openTriggerFile(source: ByteSource, { signal }: Watch = {}): Promise<TriggerFile> {
  const { name } = source;
  const remedy = 'Copy it again, or train it anew.';
  const file = await openSafetensors(source).catch((error: unknown) => {
    throw error instanceof UserError && error.code === 'damaged-file'
      ? new UserError(
          error.code,
          `${error.message} A trigger is the file that \`train trigger\` writes. ${remedy}`,
        )
      : error;
  });
  const card = cardOf(name, file);
  const { layers, hiddenSize } = card.model;
  const damaged = (fault: string): UserError =>
    new UserError('damaged-file', `${name} is damaged: ${fault}. ${remedy}`);

  function tensorOf(key: string): StoredTensor {
    const tensor = file.tensors.get(key);
    if (!tensor || elementCount(tensor.shape) === 0) throw damaged(`it lacks the tensor ${key}`);
    return tensor;
  }
  async function read(key: string, ...shape: [number] | [number, number]): Promise<Matrix> {
    signal?.throwIfAborted();
    const tensor = tensorOf(key);
    if (tensor.shape.join() !== shape.join())
      throw damaged(`${key} has the shape [${tensor.shape}], not [${shape}]`);
    const values = await tensor.read(0, elementCount(shape));
    if (!Number.isFinite(sumOfSquares(values)))
      throw new UserError('non-finite', `${name} has NaN or infinite values in ${key}. ${remedy}`);
    return { rows: values.length / shape.at(-1)!, columns: shape.at(-1)!, values };
  }
  async function byLayer(key: string): Promise<Deltas> {
    const matrix = await read(key, layers, hiddenSize);
    return Array.from({ length: layers }, (_, layer) => rowOf(matrix, layer));
  }

  const [mean, bias] = [await byLayer('mean'), await byLayer('bias')];
  if (card.errors.length !== layers) throw damaged('its card lacks the errors of some layers');
  const rank = tensorOf(weightName(0)).shape.at(-1) ?? 1;
  const basis = file.tensors.has('basis')
    ? await read('basis', rank, tensorOf('basis').shape.at(-1) ?? 1)
    : undefined;
  const width = basis?.columns ?? rank;
  const readWeight = (layer: number): Promise<Matrix> => read(weightName(layer), hiddenSize, rank);
  for (let layer = 0; layer < layers; layer++) await readWeight(layer);
  const center = file.tensors.has('center') ? (await read('center', width)).values : new Float32Array(width);
  const hash = await hashSource(source, { signal });

  const remembered = new LRUCache<number, Matrix>({ max: REMEMBERED_LAYERS });
  return {
    name,
    hash,
    card,
    mean,
    bias,
    center,
    basis,
    encoder: card.route === 'finetune' ? encoderOf(source, file, hash) : undefined,
    async weight(layer) {
      const matrix = remembered.get(layer) ?? (await readWeight(layer));
      remembered.set(layer, matrix);
      return matrix;
    },
  };
}
