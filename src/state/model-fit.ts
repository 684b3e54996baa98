/** Whether a model fits this device, and what would if it does not. */
import type { Weights } from '../core/model-info.ts';
import { type CatalogEntry, listedNeeds } from '../models/catalog.ts';
import { prebuiltOf } from '../models/model-id.ts';
import { misfits, type Needs, type Room, sizesOf } from '../models/needs.ts';
import type { ModelChoice } from '../worker/model-files.ts';
import { type ModelState, runsOnGpu } from './model.ts';

/** Browsers report any memory of 8 GiB or more as 8 at least. */
function reportedMemory(): number | undefined {
  const { deviceMemory = Infinity } = navigator as { deviceMemory?: number };
  return deviceMemory < 8 ? deviceMemory * 2 ** 30 : undefined;
}

export function roomOf(model: ModelState): Room {
  return { onGpu: runsOnGpu(model), freeStorage: model.freeStorage, memory: reportedMemory() };
}

/** Why the chosen model will not run here. */
export function choiceMisfits(model: ModelState): string[] {
  return model.needs ? misfits(model.needs, roomOf(model)) : [];
}

/** A quantized file keeps its own values, at whatever precision it is loaded. */
export const isQuantizedFile = (id: string): boolean => /:|\.gguf$/i.test(id);

const LOWER: Record<Weights, Weights[]> = { f32: ['q8', 'q4'], q8: ['q4'], q4: [] };

/** In place of a choice that does not fit: a lower precision, or else the listed model nearest in size, which thinks if the choice does. */
export function fittingChoice(
  { id, weights }: ModelChoice,
  needs: Needs,
  catalog: CatalogEntry[],
  room: Room,
): { entry?: CatalogEntry; weights: Weights } | undefined {
  const fits = (wanted: Needs): boolean => misfits(wanted, room).length === 0;
  const lower = (isQuantizedFile(id) || prebuiltOf(id) ? [] : LOWER[weights]).find((precision) => {
    const { prepared } = sizesOf(needs, precision);
    const storage = Math.max(needs.storage - needs.prepared, 0) + prepared;
    return fits({ ...needs, prepared, storage });
  });
  if (lower) return { weights: lower };

  const thinks = catalog.find((entry) => entry.id === id)?.thinks ?? false;
  const distance = ({ parameters }: CatalogEntry): number =>
    Math.abs(Math.log(parameters / needs.parameters));
  return catalog
    .filter((entry) => entry.id !== id && entry.thinks === thinks && !prebuiltOf(entry.id))
    .sort((a, b) => distance(a) - distance(b))
    .flatMap((entry) => LOWER.f32.map((precision) => ({ entry, weights: precision })))
    .find((other) => fits(listedNeeds(other.entry, other.weights)));
}
