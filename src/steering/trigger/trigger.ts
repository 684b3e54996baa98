import { LRUCache } from 'lru-cache';
import type { Encoder } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import { minus } from '../vectors.ts';
import type { TriggerFile } from './file.ts';
import { product } from './matrix.ts';
import { project } from './ridge.ts';

const REMEMBERED_QUESTIONS = 1024;

/** Predicts Δ from a question, without the language model. */
export interface Trigger extends Pick<TriggerFile, 'name' | 'hash' | 'card' | 'mean'> {
  /** `text` is the question as the model sees it. */
  predict(text: string, layer: number): Promise<Float32Array>;
}

export function truncationNote({ info }: Encoder, what: string): string {
  return `${info.name} reads only the first ${info.maxTokens} tokens of ${what}.`;
}

/** `openEncoder` is called at the first prediction, so a trigger that is never used costs no download. */
export function triggerOf(
  file: TriggerFile,
  openEncoder: () => Promise<Encoder>,
  onNote?: (note: string) => void,
): Trigger {
  const { name, hash, card, mean, bias, center, basis } = file;
  const features = new LRUCache<string, Float32Array>({ max: REMEMBERED_QUESTIONS });
  let opening: Promise<Encoder> | undefined;

  async function checkedEncoder(): Promise<Encoder> {
    const encoder = await openEncoder();
    const { info } = encoder;
    const other = `${name} was trained with the encoder ${card.encoder.name}`;
    if (info.hiddenSize !== center.length) {
      const widths = `of width ${center.length}, and ${info.name} has width ${info.hiddenSize}`;
      throw new UserError('unsupported-model', `${other} ${widths}. Use that encoder.`);
    }
    if (!file.encoder && info.revision !== card.encoder.revision)
      onNote?.(`${other}. Unless ${info.name} has the same weights, its Δ mean nothing.`);
    return encoder;
  }

  async function featuresOf(text: string): Promise<Float32Array> {
    const encoder = await (opening ??= checkedEncoder().catch((error: unknown) => {
      opening = undefined;
      throw error;
    }));
    const { embedding, truncated } = await encoder.encode(text);
    if (truncated) onNote?.(truncationNote(encoder, 'a long question'));
    const row = { rows: 1, columns: embedding.length, values: embedding };
    return basis ? project({ center, basis }, row).values : minus(embedding, center);
  }

  return {
    name,
    hash,
    card,
    mean,
    async predict(text, layer) {
      const values = features.get(text) ?? (await featuresOf(text));
      features.set(text, values);
      const change = product(await file.weight(layer), { rows: 1, columns: values.length, values });
      return change.values.map((value, at) => value + bias[layer]![at]!);
    },
  };
}
