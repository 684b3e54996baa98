import { least, range } from 'd3-array';
import { UserError } from '../core/errors.ts';
import { listLayers } from '../core/layers.ts';
import type { ModelInfo } from '../core/model-info.ts';
import { sortedValues } from '../core/values.ts';

/** A plain value, which can pass between threads. */
export interface ControlVector {
  name: string;
  /** Of the file, for a job's identity. */
  hash: string;
  /** By zero-based block, all of one size. */
  directions: Map<number, Float32Array>;
  /** In place of those: one direction, whose file names no layer. */
  anyLayer?: Float32Array;
  /** Of a matrix, whose rows are layers only if the model has as many. */
  rows?: number;
  /** Its format is llama.cpp's, in which all directions are meant to be added at once. */
  isWhole?: boolean;
  /** What a user should know about this file. */
  notes: string[];
}

/** The layers that "all" stands for: those of a vector, or else the model's. */
export function availableLayers(depth: number, vector?: Pick<ControlVector, 'directions'>): number[] {
  return vector?.directions.size ? sortedValues([...vector.directions.keys()]) : range(depth);
}

type Shape = Pick<ModelInfo, 'name' | 'layers' | 'hiddenSize'>;

function misfit(
  { directions, anyLayer, rows }: ControlVector,
  { name, layers, hiddenSize }: Shape,
): string | undefined {
  const other = [anyLayer, ...directions.values()].find((each) => each && each.length !== hiddenSize);
  if (other && rows === hiddenSize)
    return `has a column for each layer, where a row for each is needed. Transpose it to [${layers}, ${hiddenSize}]`;
  if (other)
    return `was made for another model: its directions have ${other.length} values, and ${name} needs ${hiddenSize}`;
  if (rows !== undefined && rows !== layers) {
    const advice =
      rows === layers + 1
        ? 'If row 0 is the embeddings, as in the hidden_states of transformers, leave it out'
        : 'Give each layer a row, of zeros where it has no direction, or name the tensors as in layer.12';
    return `has ${rows} rows, and ${name} has ${layers} layers. ${advice}`;
  }
  return [...directions.keys()].some((layer) => layer >= layers)
    ? `was made for another model: it covers layers ${listLayers(directions.keys())}, and ${name} has 0–${layers - 1}`
    : undefined;
}

/** Refuses a vector that was made for a model of another shape. */
export function checkVectorFits(vector: ControlVector, model: Shape): void {
  const fault = misfit(vector, model);
  if (fault) throw new UserError('bad-input', `${vector.name} ${fault}.`);
}

/** The layer nearest to `wanted` that has a direction. Without a vector, every layer has. */
export function nearestLayer(wanted: number, vector?: Pick<ControlVector, 'directions'>): number {
  return least(vector?.directions.keys() ?? [], (layer) => Math.abs(layer - wanted)) ?? wanted;
}

export function directionAt(vector: ControlVector, layer: number): Float32Array {
  const direction = vector.directions.get(layer) ?? vector.anyLayer;
  if (direction) return direction;
  throw new UserError(
    'bad-input',
    `${vector.name} has no direction for layer ${layer}. Choose one of its layers: ${listLayers(vector.directions.keys())}.`,
  );
}
