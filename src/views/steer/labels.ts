import type { Source } from '../../core/settings.ts';
import type { DeltaFile } from '../../methods/identity.ts';
import type { DeltaSpec } from '../../state/sources.ts';
import { isStarter } from '../../steering/trigger/starters.ts';

export const SOURCE_LABELS: Record<Source, { label: string; short?: string; hint: string }> = {
  trigger: { label: 'Trigger', hint: 'A BERT encoder predicts Δ from the question, at no cost in tokens.' },
  pair: {
    label: 'Own pair',
    hint: 'The hidden state of a reviewed answer to this question, minus that of the plain one.',
  },
  vector: {
    label: 'Control vector',
    hint: 'A direction per layer from a file, or made here from texts of your own.',
  },
  mean: { label: 'Mean Δ', short: 'Mean', hint: 'The same direction for every question.' },
  shuffled: { label: 'Shuffled Δ', short: 'Shuffled', hint: 'The Δ of another question.' },
  random: { label: 'Random Δ', short: 'Random', hint: 'A random direction of the same length.' },
};

export function fileLabel({ name, hash }: DeltaFile): string {
  return isStarter(hash) ? 'Starter trigger' : name.replace(/\.safetensors$/, '');
}

/** A trigger goes by its name, also where its file is not here. */
export function deltaLabel({ source, trigger, file }: DeltaSpec): string {
  return source === 'trigger' && file?.name ? fileLabel(trigger ?? file) : SOURCE_LABELS[source].label;
}

export const signed = (value: number | string): string => String(value).replace('-', '−');
