/** Every layer attends to the whole context here, so a model whose layers see less is refused. */
import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import { unsupported } from '../files.ts';
import type { ConfigSource } from './architecture.ts';
import type { ModelConfig } from './config.ts';

const LAYER_TYPES = ['full_attention', 'sliding_attention'];

const windowSchema = z.object({
  sliding_window: z.int().positive().nullish(),
  use_sliding_window: z.boolean().nullish(),
  max_window_layers: z.int().default(28),
  layer_types: z.array(z.string()).nullish(),
});

const statedIn = ({ json, what }: ConfigSource): z.infer<typeof windowSchema> =>
  validate(windowSchema, json, what, 'damaged-file');

/** The window that a config states and does not switch off. */
export function statedWindow(source: ConfigSource): number | undefined {
  const { sliding_window, use_sliding_window } = statedIn(source);
  return use_sliding_window === false ? undefined : (sliding_window ?? undefined);
}

/** Qwen's configs state a window that they don't use. Once switched on, it begins at layer `max_window_layers`. */
export function qwenWindow(source: ConfigSource, { layers }: ModelConfig): number | undefined {
  const { sliding_window = 4096, use_sliding_window, max_window_layers, layer_types } = statedIn(source);
  const slides = use_sliding_window && (layer_types || max_window_layers < layers);
  return slides ? (sliding_window ?? undefined) : undefined;
}

/** A `window` that spans the whole context changes nothing, and nor does one that no layer has. */
export function checkAttentionSpan(
  source: ConfigSource,
  { contextLength }: ModelConfig,
  window?: number,
): void {
  const types = statedIn(source).layer_types;
  const unknown = types?.find((type) => !LAYER_TYPES.includes(type));
  if (unknown !== undefined) unsupported(source.owner, `it has layers of the type "${unknown}"`);
  if (window === undefined || window >= contextLength || types?.includes('sliding_attention') === false)
    return;
  const [short, whole] = [window, contextLength].map((tokens) => tokens.toLocaleString('en'));
  unsupported(source.owner, `its sliding window of ${short} tokens is shorter than its context of ${whole}`);
}
