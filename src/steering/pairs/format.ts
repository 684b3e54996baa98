/** A folder of pairs: a log, and the Δ of its records in safetensors files. docs/trigger.md describes it. */
import { z } from 'zod';
import { modelIdentity, modelInfoSchema } from '../../core/model-info.ts';
import { questionSchema } from '../../core/question.ts';
import { gradeSchema, outcomeSchema } from '../../core/run.ts';
import { comparable, settingsSchema } from '../../core/settings.ts';
import type { LogFormat } from '../../io/record-log-read.ts';
import { TRANSITIONS } from '../trigger/card.ts';

export const PAIRS_FILE = 'pairs.jsonl';

export const vectorsFile = (part: number): string => `vectors-${String(part).padStart(5, '0')}.safetensors`;
export const layerTensor = (layer: number): string => `layer.${layer}`;

/** The settings that shape a pair. */
export const pairSettingsSchema = settingsSchema.pick({
  maxTokens: true,
  temperature: true,
  seed: true,
  system: true,
  prompts: true,
  options: true,
  grading: true,
  pool: true,
});

const headerSchema = z.object({
  model: modelInfoSchema,
  /** The planned questions of all shards together. */
  dataset: z.object({ name: z.string(), questions: z.int().positive(), fingerprint: z.string() }),
  settings: pairSettingsSchema,
  shard: z.object({ index: z.int().positive(), count: z.int().positive() }).optional(),
});
export type PairsHeader = z.infer<typeof headerSchema>;

const count = z.int().nonnegative();
const answerSchema = z.object({ text: z.string(), tokens: count, grade: gradeSchema });
export type PairAnswer = z.infer<typeof answerSchema>;

const pairSchema = z.object({
  type: z.literal('pair'),
  index: count,
  question: questionSchema,
  /** The question as the model saw it, which is what an encoder reads. */
  text: z.string(),
  transition: z.enum(TRANSITIONS),
  initial: answerSchema,
  reflection: answerSchema,
  /** Δ is row `row` of each tensor in the vectors file with this number. */
  part: count,
  row: count,
});
export type PairRecord = z.infer<typeof pairSchema>;

const recordSchema = z.discriminatedUnion('type', [
  pairSchema,
  z.object({ type: z.literal('failure'), index: count, error: outcomeSchema.shape.error.unwrap() }),
]);
export type PairsRecord = z.infer<typeof recordSchema>;

export const PAIRS_LOG: LogFormat<PairsHeader, PairsRecord> = {
  kind: 'thinktwice-pairs',
  version: 1,
  description: 'a log of pairs',
  header: headerSchema,
  record: recordSchema,
  identity: ({ model, dataset, settings, shard }, stored) => ({
    model: modelIdentity(model, stored && [stored.model]),
    questions: { count: dataset.questions, content: dataset.fingerprint },
    settings: comparable(settings),
    shard: shard && `${shard.index}/${shard.count}`,
  }),
};

/** How many questions a folder holds when it is finished. */
export function plannedPairs({ dataset, shard = { index: 1, count: 1 } }: PairsHeader): number {
  return Math.ceil((dataset.questions - shard.index + 1) / shard.count);
}
