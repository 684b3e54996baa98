/** What a Δ does, as it is stored and drawn. Unlike belief, these readings are made under Δ. */
import { maxIndex, pairs, sort } from 'd3-array';
import { z } from 'zod';
import { fingerprint } from '../core/hash.ts';
import { letteredChoice, statesAnswer } from '../core/question.ts';
import type { Run } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';

const probabilities = z.array(z.number().min(0).max(1)).max(1000);
const movedTokens = z.array(z.object({ text: z.string(), before: z.number(), after: z.number() })).max(20);

/** The readings at one layer and α. Each part is there once it has been measured. */
export const effectSchema = z.object({
  /** The `deltaKey` of the Δ. */
  delta: z.string(),
  layer: z.int().nonnegative(),
  alpha: z.number(),
  /** The probability of each of `answersToWeigh`, under Δ and under a random vector of its norm. */
  p: probabilities.optional(),
  random: probabilities.optional(),
  /** By how much Δ raises the log-probability of each token of the vanilla answer. */
  shifts: z.array(z.number()).max(32_768).optional(),
  /** The tokens that gain and lose most probability after the first `at` of that answer. */
  next: z.object({ at: z.int().nonnegative(), promoted: movedTokens, suppressed: movedTokens }).optional(),
});
export type Effect = z.infer<typeof effectSchema>;

export const MAX_EFFECTS = 2000;

/** All that decides a Δ's effect on a question, besides its layer and α. */
export function deltaKey(
  { source, pool, positions, layers = [] }: Pick<Settings, 'source' | 'pool' | 'positions' | 'layers'>,
  file?: { hash: string },
): string {
  return fingerprint([source, pool, positions, file?.hash, ...layers]);
}

export interface Weighed {
  labels: string[];
  /** The index of the right one. */
  right?: number;
}

/** A question's options; or else its key, and the answer of the vanilla `grade` where that differs. */
export function answersToWeigh({ question, grade }: Pick<Run, 'question' | 'grade'>): Weighed {
  const { choices, answer } = question;
  if (choices.length > 0)
    return {
      labels: choices.map((_, index) => letteredChoice(choices, index)),
      right: typeof answer === 'number' ? answer : undefined,
    };
  if (answer === null || !statesAnswer(question)) return { labels: [] };
  return {
    labels: [String(answer), ...(grade?.answer && !grade.correct ? [String(grade.answer)] : [])],
    right: 0,
  };
}

export interface Crossing {
  alpha: number;
  /** The indices of the answers that lead nearer to α = 0, and beyond. */
  from: number;
  to: number;
}

/** On each side of α = 0, where the lead first changes hands, by a straight line between the measured α. */
export function crossings(points: readonly { alpha: number; p: number[] }[]): Crossing[] {
  return [-1, 1].flatMap((side) => {
    const outwards = sort(
      points.filter(({ alpha }) => side * alpha >= 0),
      ({ alpha }) => side * alpha,
    );
    const [near, far] = pairs(outwards).find(([a, b]) => maxIndex(a.p) !== maxIndex(b.p)) ?? [];
    if (!near || !far || outwards[0]!.alpha !== 0) return [];
    const [from, to] = [maxIndex(near.p), maxIndex(far.p)];
    const [ahead, behind] = [near.p[from]! - near.p[to]!, far.p[to]! - far.p[from]!];
    return [{ alpha: near.alpha + ((far.alpha - near.alpha) * ahead) / (ahead + behind), from, to }];
  });
}
