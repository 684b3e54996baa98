/** Which layers a run steers, and how a person writes them. */
import { UserError } from './errors.ts';
import type { Settings } from './settings.ts';
import { quoted, sortedValues } from './values.ts';

/** No model is deeper. */
export const MAX_LAYERS = 1024;

type Layered = Pick<Settings, 'layer' | 'layers'>;

export const layersOf = ({ layer, layers }: Layered): number[] => layers ?? [layer];

/** The one form in which equal steering is stored: `layers` only for several, in order, and `layer` their lowest. */
export function withLayersSettled<Given extends Layered>({ layers = [], ...settings }: Given): Given {
  const sorted = sortedValues(layers);
  return {
    ...settings,
    layer: sorted[0] ?? settings.layer,
    ...(sorted.length > 1 && { layers: sorted }),
  } as Given;
}

/** "1–15, 20". */
export function listLayers(layers: Iterable<number>): string {
  const all = new Set(layers);
  return sortedValues([...all])
    .filter((layer) => !all.has(layer - 1))
    .map((first) => {
      let last = first;
      while (all.has(last + 1)) last++;
      return last > first ? `${first}–${last}` : `${first}`;
    })
    .join(', ');
}

/** "layer 16", or "layers 10–14". */
export const describeLayers = (settings: Layered): string =>
  `layer${settings.layers ? 's' : ''} ${listLayers(layersOf(settings))}`;

/** Reads "10-14", "10,12" or both kinds in one list. "all" depends on the model or the vector, and stays a word. */
export function parseLayers(text: string): number[] | 'all' {
  if (text.trim().toLowerCase() === 'all') return 'all';
  const ranges = text.split(',').map((part) => {
    const [, first, last = first] = /^\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?$/.exec(part) ?? [];
    if (!(Number(first) <= Number(last) && Number(last) < MAX_LAYERS))
      throw new UserError(
        'bad-input',
        `${quoted(text)} names no layers. Write them as 10-14, as 10,12, or as all.`,
      );
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, at) => Number(first) + at);
  });
  return sortedValues(ranges.flat());
}

/** The layers that a user gave, as numbers or in words, where "all" stands for `available`. */
export function chosenLayers(given: string | readonly number[], available: readonly number[]): number[] {
  const layers = typeof given === 'string' ? parseLayers(given) : given;
  return sortedValues(layers === 'all' ? available : layers);
}

export function checkLayers(layers: readonly number[], depth: number): void {
  const stray = layers.filter((layer) => !(Number.isInteger(layer) && layer >= 0 && layer < depth));
  if (stray.length > 0)
    throw new UserError(
      'bad-input',
      `Layer ${stray[0]} is out of range: this model has layers 0 to ${depth - 1}.`,
    );
}
