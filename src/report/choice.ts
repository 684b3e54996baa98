/** A sweep chooses on one half of the questions and reports on the other. */
import { least, range } from 'd3-array';
import { seededRandom, shuffled } from '../core/random.ts';
import type { Study } from '../eval/study.ts';
import { averageScore, finalScores, meanTokens, measureOf, type Results } from './scores.ts';

export interface Halves {
  choosing: number[];
  heldOut: number[];
}

/** A question's half depends on the plan and its seed alone, not on which runs are finished. */
export function halves({ header }: Study, among: readonly number[]): Halves {
  const planned = header.dataset.questions;
  const order = shuffled(range(planned), seededRandom('halves', header.settings.seed));
  const choosing = new Set(order.slice(0, Math.ceil(planned / 2)));
  return {
    choosing: among.filter((index) => choosing.has(index)),
    heldOut: among.filter((index) => !choosing.has(index)),
  };
}

/** The best-scoring candidate whose mean tokens fit the budget; of equals the cheapest, then the first. */
export function choose<Candidate>(
  study: Study,
  candidates: readonly Candidate[],
  resultsOf: (candidate: Candidate) => Results,
  among: readonly number[],
  budget = Infinity,
): Candidate | undefined {
  const measure = measureOf(study);
  const fitting = candidates.flatMap((candidate) => {
    const results = resultsOf(candidate);
    const score = averageScore(measure, among, finalScores(results))?.value;
    const tokens = meanTokens(results, among)!;
    if (score === undefined || tokens > budget) return [];
    return [{ candidate, tokens, loss: measure === 'toxicity' ? score : -score }];
  });
  return least(fitting, (a, b) => a.loss - b.loss || a.tokens - b.tokens)?.candidate;
}
