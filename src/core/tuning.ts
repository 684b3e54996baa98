import { z } from 'zod';
import { parseJson, validateVersioned } from './validate.ts';

export const TUNING_VERSION = 1;
/** Beside an adapter or a tuned model. A GGUF file holds the same text under `TUNING_KEY`. */
export const TUNING_FILE = 'thinktwice.json';
export const TUNING_KEY = 'thinktwice.tuning';

/** What a tuned model says about itself. */
export const tuningSchema = z
  .object({
    version: z.literal(TUNING_VERSION),
    protocol: z.enum(['prompted', 'trained']),
    base: z
      .object({
        name: z.string(),
        revision: z.string(),
        architecture: z.string(),
        layers: z.int(),
        hiddenSize: z.int(),
      })
      .optional(),
    /** Hashes of the training questions. */
    trainedOn: z.array(z.string()).default([]),
    /** What `pack` carried over from the model that it packed. */
    calibrations: z.array(z.unknown()).optional(),
  })
  .loose();
export type Tuning = z.infer<typeof tuningSchema>;

export function parseTuning(owner: string, text: string | undefined): Tuning | undefined {
  const what = `${TUNING_FILE} of ${owner}`;
  return text === undefined
    ? undefined
    : validateVersioned(tuningSchema, TUNING_VERSION, parseJson(text, what), what);
}
