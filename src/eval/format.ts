/** The evaluation log. docs/formats.md describes it for other programs. */
import { omit } from 'es-toolkit/object';
import { z } from 'zod';
import { fingerprint } from '../core/hash.ts';
import { modelIdentity, type ModelInfo, modelInfoSchema } from '../core/model-info.ts';
import { type Question, questionSchema } from '../core/question.ts';
import { readingsSchema } from '../core/run.ts';
import { changedSettingsSchema, comparable, type Settings, settingsSchema } from '../core/settings.ts';
import { definedIn } from '../core/values.ts';
import type { LogFormat } from '../io/record-log-read.ts';
import { checkNames } from '../methods/settings.ts';
import { triggerCardSchema } from '../steering/trigger/card.ts';
import { gridThresholds, type MissingCritique, type Threshold } from '../utd/replay.ts';
import { storedOutcomeSchema } from './stored-outcome.ts';

export const MAX_QUESTIONS = 1_000_000;
export const MAX_ARMS = 500;
export const MAX_GRID_CELLS = 1000;

/** A named way to run every question: what differs from the log's settings. */
const armSchema = z.object({
  method: z.string(),
  ...changedSettingsSchema.pick({ source: true, layer: true, alpha: true, thinkMax: true, confidence: true })
    .shape,
  name: z.string(),
});
export type Arm = z.infer<typeof armSchema>;

const gridSchema = z.object({
  windows: z.array(z.int().positive()).max(MAX_GRID_CELLS),
  /** Empty: thresholds are taken from the drafts. */
  taus: z.array(z.number()).max(MAX_GRID_CELLS),
  /** The most tokens per question that the chosen setting may cost. */
  budget: z.number().positive().optional(),
});
export type ThresholdGrid = z.infer<typeof gridSchema>;

const planSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('methods') }),
  gridSchema.extend({
    type: z.literal('thresholds'),
    /** The gated method that is swept. Read it with `sweptMethod`. */
    method: z.string().optional(),
  }),
  gridSchema.pick({ budget: true }).extend({ type: z.literal('steering') }),
  gridSchema.pick({ budget: true }).extend({ type: z.literal('thinking') }),
]);
export type Plan = z.infer<typeof planSchema>;

const headerSchema = z
  .object({
    /** Tells this log from others of the same model in a report. */
    label: z.string().optional(),
    model: modelInfoSchema,
    /** The planned questions of all shards together. */
    dataset: z.object({
      name: z.string(),
      questions: z.int().positive().max(MAX_QUESTIONS),
      fingerprint: z.string(),
    }),
    settings: settingsSchema,
    /** Hashes of what else decides the results, such as a trigger, and the names of a classifier and a judge. */
    inputs: z.record(z.string(), z.string()),
    /** How the trigger that the arms read was trained. `overlap` counts the planned questions that it has seen. */
    trigger: triggerCardSchema
      .pick({ route: true, datasets: true, share: true, trained: true })
      .extend({ encoder: z.string(), overlap: z.int().nonnegative() })
      .optional(),
    arms: z.array(armSchema).min(1).max(MAX_ARMS),
    plan: planSchema,
    shard: z.object({ index: z.int().positive(), count: z.int().positive() }).optional(),
    /** Set in a copy whose questions and answers were left out. */
    withoutText: z.boolean().optional(),
    /** Set in a log that `regrade` made of another. */
    regraded: z.boolean().optional(),
  })
  .superRefine(({ settings, arms, plan }, context) =>
    checkNames(context, settings, [...arms, { method: sweptMethod({ plan }) }]),
  );
export type Header = z.infer<typeof headerSchema>;

const index = z.int().nonnegative();
const recordSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('question'), index, hash: z.string(), question: questionSchema }),
  z.object({
    type: z.literal('run'),
    index,
    arm: z.string(),
    outcome: storedOutcomeSchema,
    /** Set on a run that was taken from a log without text. */
    withoutText: z.boolean().optional(),
  }),
  /** A run of the swept method that fills in one halting point, made with a window and τ that halt there. */
  z.object({
    type: z.literal('critique'),
    index,
    at: z.union([index, z.literal('end')]),
    window: z.int().positive(),
    tau: z.number(),
    outcome: storedOutcomeSchema,
  }),
  /** A signal that was measured on a question's first answer. `key` stands for the settings or the fit behind it. */
  z.object({
    type: z.literal('signal'),
    index,
    signal: z.string().max(100),
    key: z.string(),
    under: changedSettingsSchema.pick({ samples: true, sampleTemperature: true, selfCheck: true }).optional(),
    readings: readingsSchema,
  }),
  /** That answer's mean state at one layer, as f32 values in base64, for fitting a probe. */
  z.object({ type: z.literal('state'), index, layer: index, state: z.string() }),
]);
export type LogRecord = z.infer<typeof recordSchema>;
export type RunRecord = Extract<LogRecord, { type: 'run' }>;
export type OutcomeRecord = Extract<LogRecord, { outcome: unknown }>;

export const questionsFingerprint = (questions: readonly Question[]): string =>
  fingerprint(questions.map(fingerprint));

/** What the shards of one job have in common. Names and the backend may differ; content may not. */
export function jobIdentity(
  { model, dataset, settings, inputs, arms, plan }: Header,
  among?: readonly ModelInfo[],
): object {
  return {
    model: modelIdentity(model, among),
    questions: { count: dataset.questions, content: dataset.fingerprint },
    methods: arms.map(({ name }) => name).join(', '),
    settings: comparable(settings),
    inputs,
    sweep: { ...plan, budget: undefined },
  };
}

export const EVAL_LOG: LogFormat<Header, LogRecord> = {
  kind: 'thinktwice-eval',
  version: 1,
  description: 'an evaluation log',
  header: headerSchema,
  record: recordSchema,
  identity: (header, stored) => ({
    ...jobIdentity(header, stored && [stored.model]),
    shard: header.shard && `${header.shard.index}/${header.shard.count}`,
    withoutText: header.withoutText,
  }),
};

export function armSettings(settings: Settings, arm: Arm): Settings {
  return { ...settings, ...definedIn(omit(arm, ['name'])) };
}

export const DEFAULT_SWEPT = 'utd';

/** The gated method whose second thoughts a log's thresholds are replayed with. */
export function sweptMethod({ plan }: { plan: Plan }): string {
  return (plan.type === 'thresholds' && plan.method) || DEFAULT_SWEPT;
}

/** The thresholds that a study set out to cover. */
export function plannedThresholds({ plan, settings }: Header): Threshold[] {
  return plan.type === 'thresholds' ? gridThresholds(plan, settings.halt) : [];
}

/** The settings that a record's run was made with. */
export function recordSettings(header: Header, record: OutcomeRecord): Settings {
  return record.type === 'critique'
    ? critiqueSettings(header, record)
    : armSettings(
        header.settings,
        header.arms.find(({ name }) => name === record.arm)!,
      );
}

export function critiqueSettings(
  header: Header,
  { at, window, tau }: Omit<MissingCritique, 'index'>,
): Settings {
  return { ...header.settings, method: sweptMethod(header), window, tau, halt: at === 'end' ? 'end' : 'now' };
}
