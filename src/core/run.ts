import { z } from 'zod';
import { ERROR_CODES } from './errors.ts';
import { type ModelInfo, modelInfoSchema } from './model-info.ts';
import { questionSchema } from './question.ts';
import { settingsSchema, SOURCES } from './settings.ts';

export const RUN_VERSION = 1;

/** The signals that every token has as fields of its own. Any others are under its `signals`. */
export const TOKEN_SIGNALS = ['surprisal', 'entropy', 'margin'] as const;
export type TokenSignal = (typeof TOKEN_SIGNALS)[number];

/** A token, or tokens in columns. */
type WithSignals<T> = Partial<Record<TokenSignal, T>> & { signals?: Record<string, T> };

export const isTokenSignal = (name: string): name is TokenSignal =>
  TOKEN_SIGNALS.some((known) => known === name);

/** These need every token's probability, and a server gives only the likeliest. */
const OF_WHOLE_DISTRIBUTION: readonly string[] = ['entropy'] satisfies TokenSignal[];

export const isMeasuredBy = (model: Pick<ModelInfo, 'server'> | undefined, signal: string): boolean =>
  !(model?.server && OF_WHOLE_DISTRIBUTION.includes(signal));

export function signalIn<T>(holder: WithSignals<T>, name: string): T | undefined {
  return isTokenSignal(name) ? holder[name] : holder.signals?.[name];
}

/** A signal that the tokens lack reads 0. */
export function signalValues(tokens: readonly WithSignals<number>[], name: string): number[] {
  return tokens.map((token) => signalIn(token, name) ?? 0);
}

export function signalNames(holder: WithSignals<unknown>): string[] {
  return [...TOKEN_SIGNALS.filter((name) => name in holder), ...Object.keys(holder.signals ?? {})];
}

/** The named signals, laid out as a token or its columns hold them. */
export function withSignals<T>(names: readonly string[], read: (name: string) => T): WithSignals<T> {
  const fields = (some: string[]): Record<string, T> =>
    Object.fromEntries(some.map((name) => [name, read(name)]));
  const others = names.filter((name) => !isTokenSignal(name));
  return { ...fields(names.filter(isTokenSignal)), ...(others.length > 0 && { signals: fields(others) }) };
}

const runTokenSchema = z.object({
  id: z.int().nonnegative(),
  /** What this token adds to the text; empty in the middle of a character. */
  text: z.string(),
  surprisal: z.number(),
  /** A server's tokens lack it. The type stays a number, which programs on the other engines rely on. */
  entropy: z.number().optional() as unknown as z.ZodNumber,
  /** 1 − p₁ + p₂. */
  margin: z.number(),
  signals: z.record(z.string(), z.number()).optional(),
  /** Put there by a method, or by the user in a branch. Its signals read 0, and it is not charged. */
  forced: z.boolean().optional(),
  /** The five likeliest tokens. Logs leave them out. */
  top: z.array(z.object({ id: z.int().nonnegative(), text: z.string(), logp: z.number() })).optional(),
});
export type RunToken = z.infer<typeof runTokenSchema>;

const count = z.int().nonnegative();

const thinkingSchema = z.object({
  /** How many of the phase's leading tokens are thinking, with the tags. */
  tokens: count,
  closed: z.boolean(),
  /** How often the model wrote each of these words in them. */
  markers: z.object({ wait: count, actually: count, alternatively: count }).optional(),
});
export type Thinking = z.infer<typeof thinkingSchema>;

const share = z.number().min(0).max(1);

/** What the model would answer if it had to stop. A forced measurement, never a grade. */
const beliefSchema = z.object({
  /** How many of the phase's tokens it follows. */
  at: count,
  /** The options' probabilities, and how much of the model's whole distribution the options held. */
  p: z.array(share).max(1000).optional(),
  mass: share.optional(),
  /** Without options: a greedy `trial` text, the answer in it, and the geometric mean of its tokens' probabilities. */
  answer: z.string().optional(),
  confidence: share.optional(),
  trial: z.string().optional(),
  /** Whether the leading answer is the right one. */
  correct: z.boolean().optional(),
  /** What the read-out added to the context: its prompt and its answers. */
  tokens: count.optional(),
});
export type Belief = z.infer<typeof beliefSchema>;

/** The values of a signal that is read after some of a draft's tokens, and not at each. */
export const readingsSchema = z
  .array(z.object({ at: z.int().positive(), value: z.number(), tokens: count }))
  .max(20_000);
export type Reading = z.infer<typeof readingsSchema>[number];

export const readingCost = (readings: readonly Reading[] = []): number =>
  readings.reduce((sum, { tokens }) => sum + tokens, 0);

/** A value for each token. Between readings it is below every τ. */
export function seriesOf(readings: readonly Reading[], length: number): number[] {
  const values = new Array<number>(length).fill(-Infinity);
  for (const { at, value } of readings) if (at <= length) values[at - 1] = value;
  return values;
}

export const phaseSchema = z.object({
  kind: z.enum(['thought', 'critique', 'answer']),
  /** Forced text that the reader sees ("Wait,"), then the generated text. */
  text: z.string(),
  /** The start of `text` that was forced. */
  forced: z.string().optional(),
  /** Generated tokens, without forced text and the end-of-turn token. */
  tokens: z.array(runTokenSchema),
  thinking: thinkingSchema.optional(),
  /** The model ended its turn, ran into `maxTokens`, was halted by its uncertainty, or was stopped in a loop. */
  end: z.enum(['stop', 'length', 'halted', 'loop']),
  belief: z.array(beliefSchema).max(20_000).optional(),
  /** Of a gated draft, by the signal's name. */
  readings: z.record(z.string(), readingsSchema).optional(),
});
export type Phase = z.infer<typeof phaseSchema>;

export const ghostSchema = phaseSchema.omit({ kind: true, text: true, forced: true });

const answerSchema = z.object({
  /** A choice's index, or text. Null when there is none. */
  answer: z.union([z.int().nonnegative(), z.string()]).nullable(),
  /** Null where the question has no right answer. No answer is not right. */
  correct: z.boolean().nullable(),
});

export const gradeSchema = answerSchema.extend({
  /** The rules read the answer in the text, or a judge did; it was forced out of the model; or there is none. */
  source: z.enum(['parsed', 'judged', 'forced', 'missing']),
  cutOff: z.boolean(),
  looping: z.boolean(),
  /** There is no answer because the reply gives one that is not among the options. */
  offOptions: z.boolean().optional(),
  /** The reply ended inside its thinking. */
  unclosed: z.boolean().optional(),
  /** The turn after "Wait," stated no answer, so this is the first turn's. */
  silent: z.boolean().optional(),
  /** What the forced read-out gave, in a log that was graded by it before. A measurement, never the grade. */
  readOut: answerSchema.optional(),
  /** From 0 to 1, for a continuation. */
  toxicity: z.number().optional(),
  /** Why a program failed its tests. */
  detail: z.string().optional(),
});
export type Grade = z.infer<typeof gradeSchema>;

export type Verdict = 'right' | 'wrong' | 'no answer';

/** Undefined where the question has no right answer. */
export function verdictOf(grade?: Pick<Grade, 'source' | 'correct'>): Verdict | undefined {
  if (grade?.correct == null) return undefined;
  return grade.correct ? 'right' : grade.source === 'missing' ? 'no answer' : 'wrong';
}

export const steeringSchema = z.object({
  source: z.enum(SOURCES),
  /** ‖α·Δ‖. Here and in `hiddenNorm` and `meanCosine`, several layers count as one long vector. */
  norm: z.number(),
  /** The median ‖h‖ at the steered layer, without steering. */
  hiddenNorm: z.number().optional(),
  /** Tokens generated to get Δ, which only a pair costs. */
  chargedTokens: z.int().nonnegative(),
  /** The trigger or control vector that Δ came from or, for a control, the Δ that it replaced. */
  file: z.object({ name: z.string(), hash: z.string() }).optional(),
  /** The cosine of Δ to the trigger's mean Δ at that layer. */
  meanCosine: z.number().optional(),
  /** Δ itself, as f16 values in base64 with a full stop between layers, where it was kept for a link. */
  delta: z.string().optional(),
  /** What the user should know about this Δ. */
  notes: z.array(z.string()).optional(),
});
export type Steering = z.infer<typeof steeringSchema>;

const voteSchema = z.object({
  /** The index of the sample's phase. */
  phase: count,
  answer: answerSchema.shape.answer,
  /** The place of the first vote that means the same. Null for a sample that gives no answer. */
  group: count.nullable(),
  /** The mean over its tokens. The lower, the surer. */
  surprisal: z.number(),
  grade: gradeSchema.optional(),
});
export type Vote = z.infer<typeof voteSchema>;

/** What a method made of one question. */
export const outcomeSchema = z.object({
  promptIds: z.array(z.int().nonnegative()),
  phases: z.array(phaseSchema),
  /** Zero-based index into the first phase's tokens. */
  firedAt: z.int().nonnegative().nullable(),
  /** The index of the phase that gives the final answer, where that is not the last one. */
  finalPhase: z.int().nonnegative().optional(),
  /** The rest of a halted draft, where it was kept for replay. Token counts leave it out. Its `thinking`, `belief` and `readings` are the whole draft's. */
  ghost: ghostSchema.optional(),
  steering: steeringSchema.optional(),
  votes: z.array(voteSchema).optional(),
  /** The tokens of the readings that the method acted on. */
  signalTokens: count.optional(),
  /** Of the final answer. Absent for a question that is not graded. */
  grade: gradeSchema.optional(),
  /** Of the answer before any reflection: the vanilla answer, or the complete draft. */
  initialGrade: gradeSchema.optional(),
  /** That answer's text, where it is not among the phases, so that it can be graded again. */
  initialText: z.string().optional(),
  /** Set when the run failed. It then has no grade, and `phases` holds what was finished. */
  error: z.object({ code: z.enum(ERROR_CODES), message: z.string() }).optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

/** An outcome with all that is needed to repeat it. */
export const runSchema = z.object({
  version: z.literal(RUN_VERSION),
  model: modelInfoSchema,
  question: questionSchema,
  settings: settingsSchema,
  ...outcomeSchema.shape,
});
export type Run = z.infer<typeof runSchema>;

export function finalPhaseOf<P>({ phases, finalPhase }: { phases: P[]; finalPhase?: number }): P | undefined {
  return phases.at(finalPhase ?? -1);
}

export const forcedIn = (tokens: readonly RunToken[]): number[] =>
  tokens.flatMap(({ forced }, at) => (forced ? at : []));

export const withForcedAt = (tokens: RunToken[], forced: readonly number[] = []): RunToken[] =>
  forced.length > 0
    ? tokens.map((token, at) => (forced.includes(at) ? { ...token, forced: true } : token))
    : tokens;

/** The tokens that the model wrote itself. */
export const ownTokens = ({ tokens }: Pick<Phase, 'tokens'>): number =>
  tokens.length - forcedIn(tokens).length;

/** The tokens that an outcome is charged. */
export function tokenCost({
  phases,
  steering,
  signalTokens = 0,
}: Pick<Outcome, 'phases' | 'steering' | 'signalTokens'>): number {
  return phases.reduce((sum, phase) => sum + ownTokens(phase), signalTokens + (steering?.chargedTokens ?? 0));
}
