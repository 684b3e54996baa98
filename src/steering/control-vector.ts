import { least } from 'd3-array';
import { UserError } from '../core/errors.ts';
import type { ModelInfo } from '../core/model-info.ts';

/** A plain value, which can pass between threads. */
export interface ControlVector {
  name: string;
  /** Of the file, for a job's identity. */
  hash: string;
  /** By zero-based block, all of one size. */
  directions: Map<number, Float32Array>;
  /** What a user should know about this file. */
  notes: string[];
}

/** "1–15, 20". */
function describeLayers({ directions }: ControlVector): string {
  return [...directions.keys()]
    .sort((a, b) => a - b)
    .filter((layer) => !directions.has(layer - 1))
    .map((first) => {
      let last = first;
      while (directions.has(last + 1)) last++;
      return last > first ? `${first}–${last}` : `${first}`;
    })
    .join(', ');
}

/** Refuses a vector that was made for a model of another shape. */
export function checkVectorFits(
  vector: ControlVector,
  model: Pick<ModelInfo, 'name' | 'layers' | 'hiddenSize'>,
): void {
  for (const [layer, { length }] of vector.directions) {
    const fault =
      length !== model.hiddenSize
        ? `its directions have ${length} values, and ${model.name} needs ${model.hiddenSize}`
        : layer >= model.layers &&
          `it covers layers ${describeLayers(vector)}, and ${model.name} has 0–${model.layers - 1}`;
    if (fault) throw new UserError('bad-input', `${vector.name} was made for another model: ${fault}.`);
  }
}

/** The layer nearest to `wanted` that has a direction. Without a vector, every layer has. */
export function nearestLayer(wanted: number, vector?: Pick<ControlVector, 'directions'>): number {
  return least(vector?.directions.keys() ?? [], (layer) => Math.abs(layer - wanted)) ?? wanted;
}

export function directionAt(vector: ControlVector, layer: number): Float32Array {
  const direction = vector.directions.get(layer);
  if (direction) return direction;
  throw new UserError(
    'bad-input',
    `${vector.name} has no direction for layer ${layer}. Choose one of its layers: ${describeLayers(vector)}.`,
  );
}
