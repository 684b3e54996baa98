import type { LoadedEncoder } from '../gpu/bert/load.ts';
import { type ModelFlags, resolveModel } from './engine.ts';
import { progressPrinter } from './progress.ts';

/** `flags.model` names a BERT checkpoint. */
export async function openEncoder(flags: ModelFlags): Promise<LoadedEncoder> {
  const { loadEncoder } = await import('../gpu/bert/load.ts');
  const encoder = await loadEncoder(await resolveModel(flags), { onProgress: progressPrinter() });
  for (const note of encoder.notes ?? []) console.error(note);
  return encoder;
}
