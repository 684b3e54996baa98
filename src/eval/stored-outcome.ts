/** An outcome as a log holds it: tokens in columns, which is half the size and much quicker to read. */
import { z } from 'zod';
import {
  forcedIn,
  ghostSchema,
  isTokenSignal,
  type Outcome,
  outcomeSchema,
  phaseSchema,
  type RunToken,
  signalIn,
  signalNames,
  signalValues,
  TOKEN_SIGNALS,
  withForcedAt,
  withSignals,
} from '../core/run.ts';
import type { SettingsRead } from '../core/settings.ts';
import { methodOf } from '../methods/table.ts';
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
    entropy: column<number>('number').optional(),
    margin: column<number>('number'),
    signals: z.record(z.string(), column<number>('number')).optional(),
    /** The indices of the tokens that were forced. */
    forced: column<number>('number').optional(),
  })
  .refine(
    ({ count, id, text, surprisal, entropy = [], margin, signals = {} }) =>
      [id, text, surprisal, entropy, margin, ...Object.values(signals)].every(
        ({ length }) => length === count || length === 0,
      ),
    'a column must have `count` items or none',
  );
export type TokenColumns = z.infer<typeof tokensSchema>;

export const storedOutcomeSchema = outcomeSchema.extend({
  promptIds: column<number>('number'),
  phases: z.array(phaseSchema.extend({ tokens: tokensSchema })),
  ghost: ghostSchema.extend({ tokens: tokensSchema }).optional(),
});
export type StoredOutcome = z.infer<typeof storedOutcomeSchema>;

export function toColumns(tokens: readonly RunToken[]): TokenColumns {
  const forced = forcedIn(tokens);
  // A forced token has a 0 for an entropy that the others may lack.
  const isKept = (name: string): boolean => !isTokenSignal(name) || tokens.every((token) => name in token);
  return {
    count: tokens.length,
    ...(forced.length > 0 && { forced }),
    id: tokens.map(({ id }) => id),
    text: tokens.map(({ text }) => text),
    ...withSignals(tokens[0] ? signalNames(tokens[0]).filter(isKept) : TOKEN_SIGNALS, (name) =>
      signalValues(tokens, name),
    ),
  } as TokenColumns;
}

function toTokens(columns: TokenColumns): RunToken[] {
  const names = signalNames(columns);
  const tokens = columns.id.map(
    (id, at) =>
      ({
        id,
        text: columns.text[at],
        ...withSignals(names, (name) => signalIn(columns, name)![at]),
      }) as RunToken,
  );
  return withForcedAt(tokens, columns.forced);
}

export function storeOutcome(outcome: Outcome): StoredOutcome {
  const { promptIds, phases, ghost, grade, initialGrade, initialText, error, firedAt, finalPhase, steering } =
    outcome;
  return {
    ...{ grade, initialGrade, initialText, error, firedAt, finalPhase, steering },
    votes: outcome.votes,
    signalTokens: outcome.signalTokens,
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
export function firstSignalOf({ phases, ghost }: StoredOutcome, signal: string): number[] {
  const of = (part?: { tokens: TokenColumns }): number[] => (part && signalIn(part.tokens, signal)) ?? [];
  return of(phases[0]).concat(of(ghost));
}

/** The whole answer from before any reflection, if the outcome holds it. */
export function firstTextOf(outcome: StoredOutcome, settings: SettingsRead): string | undefined {
  if (outcome.initialText !== undefined || methodOf(settings).replacesFirst) return outcome.initialText;
  const first = wholeDraft(restoreOutcome(outcome));
  return first?.end === 'halted' ? undefined : first?.text;
}
