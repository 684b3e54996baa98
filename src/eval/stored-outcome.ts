/** An outcome as a log holds it: tokens in columns, which is half the size and much quicker to read. */
import { z } from 'zod';
import { type Outcome, outcomeSchema, phaseSchema, type RunToken } from '../core/run.ts';
import type { Method, Signal } from '../core/settings.ts';
import { wholeDraft } from '../utd/replay.ts';

/** One loop checks a column several times faster than a schema for each item. */
const column = <T>(type: 'number' | 'string'): z.ZodType<T[]> =>
  z.custom<T[]>(
    (value) => Array.isArray(value) && value.every((item) => typeof item === type),
    `expected a list of ${type}s`,
  );

const tokensSchema = z
  .object({
    count: z.int().nonnegative(),
    id: column<number>('number'),
    text: column<string>('string'),
    surprisal: column<number>('number'),
    entropy: column<number>('number'),
    margin: column<number>('number'),
  })
  .refine(
    ({ count, ...columns }) => Object.values(columns).every(({ length }) => length === count || length === 0),
    'a column must have `count` items or none',
  );
export type TokenColumns = z.infer<typeof tokensSchema>;

export const storedOutcomeSchema = outcomeSchema.extend({
  promptIds: column<number>('number'),
  phases: z.array(phaseSchema.extend({ tokens: tokensSchema })),
  ghost: phaseSchema.pick({ end: true }).extend({ tokens: tokensSchema }).optional(),
});
export type StoredOutcome = z.infer<typeof storedOutcomeSchema>;

export function toColumns(tokens: readonly RunToken[]): TokenColumns {
  return {
    count: tokens.length,
    id: tokens.map(({ id }) => id),
    text: tokens.map(({ text }) => text),
    surprisal: tokens.map(({ surprisal }) => surprisal),
    entropy: tokens.map(({ entropy }) => entropy),
    margin: tokens.map(({ margin }) => margin),
  };
}

function toTokens({ id, text, surprisal, entropy, margin }: TokenColumns): RunToken[] {
  return id.map((tokenId, at) => ({
    id: tokenId,
    text: text[at]!,
    surprisal: surprisal[at]!,
    entropy: entropy[at]!,
    margin: margin[at]!,
  }));
}

export function storeOutcome(outcome: Outcome): StoredOutcome {
  const { promptIds, phases, firedAt, ghost, steering, grade, initialGrade, initialText, error } = outcome;
  return {
    grade,
    initialGrade,
    initialText,
    error,
    firedAt,
    steering,
    phases: phases.map((phase) => ({ ...phase, tokens: toColumns(phase.tokens) })),
    ghost: ghost && { ...ghost, tokens: toColumns(ghost.tokens) },
    promptIds,
  };
}

export function restoreOutcome({ phases, ghost, ...rest }: StoredOutcome): Outcome {
  return {
    ...rest,
    phases: phases.map((phase) => ({ ...phase, tokens: toTokens(phase.tokens) })),
    ghost: ghost && { ...ghost, tokens: toTokens(ghost.tokens) },
  };
}

/** A signal over the first phase, with the rest of a halted draft. */
export function firstSignalOf({ phases, ghost }: StoredOutcome, signal: Signal): number[] {
  return (phases[0]?.tokens[signal] ?? []).concat(ghost?.tokens[signal] ?? []);
}

/** The whole answer from before any reflection, if the outcome holds it. */
export function firstTextOf(outcome: StoredOutcome, method: Method): string | undefined {
  if (method === 'steer' || method === 'cot') return outcome.initialText;
  const first = wholeDraft(restoreOutcome(outcome));
  return first?.end === 'halted' ? undefined : first?.text;
}
