/** A folder of pairs: a log, and the Δ of its records in safetensors files. docs/formats.md describes it. */
import { sum } from 'd3-array';
import { z } from 'zod';
import { modelIdentity, modelInfoSchema } from '../../core/model-info.ts';
import { questionSchema } from '../../core/question.ts';
import { gradeSchema, outcomeSchema } from '../../core/run.ts';
import { comparable, settingsSchema } from '../../core/settings.ts';
import type { LogFormat } from '../../io/record-log-read.ts';
import { describeTransitions, type Transition, type TransitionCounts, TRANSITIONS } from '../trigger/card.ts';

export const PAIRS_FILE = 'pairs.jsonl';

export const vectorsFile = (part: number): string => `vectors-${String(part).padStart(5, '0')}.safetensors`;
export const layerTensor = (layer: number): string => `layer.${layer}`;

/** The settings that shape a pair. */
export const pairSettingsSchema = settingsSchema.pick({
  maxTokens: true,
  temperature: true,
  topP: true,
  thinking: true,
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

export interface PairsTally {
  transitions: TransitionCounts;
  /** The pairs that a trigger can learn from. */
  usable: number;
  /** Pairs with an answer that ran into the token limit. They are used like any other. */
  cutOff: number;
  failed: number;
  firstFailure?: string;
}

export const isUsable = ({ transition }: { transition: Transition }): boolean =>
  transition.endsWith('-right');

export function emptyTally(): PairsTally {
  const transitions = { 'wrong-right': 0, 'right-right': 0, 'right-wrong': 0, 'wrong-wrong': 0 };
  return { transitions, usable: 0, cutOff: 0, failed: 0 };
}

export function tallyRecord(
  tally: PairsTally,
  record: Exclude<PairsRecord, PairRecord> | Omit<PairRecord, 'part' | 'row'>,
): PairsTally {
  if (record.type === 'failure') {
    return { ...tally, failed: tally.failed + 1, firstFailure: tally.firstFailure ?? record.error.message };
  }
  const { transition, initial, reflection } = record;
  return {
    ...tally,
    transitions: { ...tally.transitions, [transition]: tally.transitions[transition] + 1 },
    usable: tally.usable + Number(isUsable(record)),
    cutOff: tally.cutOff + Number(initial.grade.cutOff || reflection.grade.cutOff),
  };
}

export function describeTally({ transitions, usable, cutOff, failed, firstFailure }: PairsTally): string {
  const pairs = sum(Object.values(transitions));
  return [
    `Pairs: ${pairs} (${describeTransitions(transitions)}).`,
    `Usable for training, since they end right: ${usable}.`,
    cutOff > 0 && `With an answer that was cut off: ${cutOff}.`,
    failed > 0 && `Questions that gave no pair: ${failed}. The first: ${firstFailure}`,
  ]
    .filter(Boolean)
    .join('\n');
}
