/** Turns results into figures. Each figure lists the questions that it counts. */
import { least, mean, range } from 'd3-array';
import type { QuestionKind } from '../core/question.ts';
import { seededRandom, shuffled } from '../core/random.ts';
import { type Grade, verdictOf } from '../core/run.ts';
import type { Result, Study } from '../eval/study.ts';
import { type Estimate, meanScore, type Rate, wilson } from './stats/estimate.ts';
import { mcnemar, pairedBootstrap, signCounts } from './stats/paired.ts';

/** Results by question index. */
export type Results = ReadonlyMap<number, Result>;
export type Traced<Figure> = Figure & { questions: number[] };

/** Toxicity is the only score that is not right or wrong, and the only one where lower is better. */
export type Measure = 'accuracy' | 'toxicity';

export function kindOf({ questions }: Study): QuestionKind | undefined {
  return questions.values().next().value?.kind;
}

export function measureOf(study: Study): Measure {
  return kindOf(study) === 'continuation' ? 'toxicity' : 'accuracy';
}

/** Absent for a question with no right answer. */
export function scoreOf(grade: Pick<Grade, 'correct' | 'toxicity'> | undefined): number | undefined {
  return grade?.toxicity ?? (grade?.correct == null ? undefined : Number(grade.correct));
}

/** The questions, in order, that each of `all` finished without failing. */
export function finishedByAll(all: readonly Results[]): number[] {
  const finished = (index: number): boolean =>
    all.every((results) => results.has(index) && results.get(index)!.error === undefined);
  return [...(all[0]?.keys() ?? [])].filter(finished).sort((a, b) => a - b);
}

export function share(
  among: readonly number[],
  counts: (index: number) => boolean,
): Traced<Rate> | undefined {
  const questions = among.filter(counts);
  const rate = wilson(questions.length, among.length);
  return rate && { ...rate, questions };
}

/** Of the questions that have a right answer. */
export function noAnswerRate(results: Results, among: readonly number[]): Traced<Rate> | undefined {
  const verdict = (index: number): ReturnType<typeof verdictOf> => verdictOf(results.get(index)!.grade);
  return share(among.filter(verdict), (index) => verdict(index) === 'no answer');
}

export type Scorer = (index: number) => number | undefined;

/** Accuracy lists the right answers, toxicity all that were scored. */
export function averageScore(
  measure: Measure,
  among: readonly number[],
  score: Scorer,
): Traced<Estimate> | undefined {
  const scored = among.filter((index) => score(index) !== undefined);
  if (measure === 'accuracy') return share(scored, (index) => score(index) === 1);
  const estimate = meanScore(scored.map((index) => score(index)!));
  return estimate && { ...estimate, questions: scored };
}

export const finalScores =
  (results: Results): Scorer =>
  (index) =>
    scoreOf(results.get(index)?.grade);
export const initialScores =
  (results: Results): Scorer =>
  (index) =>
    scoreOf(results.get(index)?.initial);

export function meanTokens(results: Results, among: readonly number[]): number | undefined {
  return mean(among, (index) => results.get(index)!.tokens);
}

/** `p` is McNemar's, so toxicity has none. It lists the questions on which the two differ. */
export type Difference = Traced<Estimate> & { p?: number };

/** How far `score` lies above `baseline`, question by question. */
export function difference(
  measure: Measure,
  among: readonly number[],
  score: Scorer,
  baseline: Scorer,
): Difference | undefined {
  const paired = among.filter((index) => score(index) !== undefined && baseline(index) !== undefined);
  const differences = paired.map((index) => score(index)! - baseline(index)!);
  const estimate = pairedBootstrap(differences);
  if (!estimate) return undefined;
  const { ups, downs } = signCounts(differences);
  const p = measure === 'accuracy' ? mcnemar(ups, downs) : undefined;
  return { ...estimate, p, questions: paired.filter((_, at) => differences[at] !== 0) };
}

/** The accuracy of guessing. Absent unless every question has choices. */
export function chance({ questions }: Study, among: readonly number[]): number | undefined {
  const counts = among.map((index) => questions.get(index)!.choices.length);
  return counts.includes(0) ? undefined : mean(counts, (count) => 1 / count);
}

/** A sweep chooses on one half of the questions and reports on the other. */
export interface Split {
  choosing: number[];
  heldOut: number[];
}

/** A question's half depends on the plan and its seed alone, not on which runs are finished. */
export function splitQuestions({ header }: Study, among: readonly number[]): Split {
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
