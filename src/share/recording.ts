import { z } from 'zod';
import { runSchema } from '../core/run.ts';
import { parseJson, validateVersioned } from '../core/validate.ts';
import { effectSchema } from '../steering/effect.ts';

export const RECORDING_VERSION = 1;

/** The recording's path below public/. scripts/record-first-screen.ts makes it. */
export const FIRST_SCREEN = 'models/first-screen.json';

/** Released links and stored work without a result rely on this recording of the default model, so it must not change. */
export const DEFAULT_MODELS_RECORDING = 'models/recordings/smollm2-360m.json';

/** Real runs of one model on one question. The first has the settings that the page opens with. */
const recordingSchema = z.object({
  version: z.literal(RECORDING_VERSION),
  /** How many questions this one was picked from. */
  searched: z.number().optional(),
  runs: z.tuple([runSchema], runSchema),
  effects: z.array(effectSchema).optional(),
});
export type Recording = z.infer<typeof recordingSchema>;

export function parseRecording(text: string): Recording {
  const what = 'The recorded run';
  return validateVersioned(recordingSchema, RECORDING_VERSION, parseJson(text, what), what);
}
