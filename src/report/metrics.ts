import type { Grade } from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { armSettings } from '../eval/format.ts';
import { flipOf, type Study } from '../eval/study.ts';
import { type MethodInfo, methodOf } from '../methods/table.ts';
import {
  averageScore,
  finalScores,
  finishedByAll,
  initialScores,
  kindOf,
  meanTokens,
  type Measure,
  measureOf,
  noAnswerRate,
  type Results,
  scoreOf,
  share,
  type Traced,
} from './scores.ts';
import type { Estimate, Rate } from './stats/estimate.ts';

export const TRANSITIONS = ['stayedRight', 'fixed', 'broken', 'stayedWrong'] as const;
export type Transition = (typeof TRANSITIONS)[number];

/** A share of fixed or broken answers. It lists those with no answer before or after, and with a forced one. */
export type FlipRate = Traced<Rate> & { gaveNone: number[]; forced: number[] };

/** A figure is absent where it has nothing to divide by. */
export interface Metrics {
  /** Accuracy, or toxicity. No answer counts as not right. */
  score?: Traced<Estimate>;
  /** Accuracy with forced answers counted wrong. Absent where every answer is forced by design. */
  strict?: Traced<Estimate>;
  /** Accuracy by the forced read-out, where a regraded log has kept it. */
  readOut?: Traced<Estimate>;
  noAnswer?: Traced<Rate>;
  initial?: Traced<Estimate>;
  transitions: Record<Transition, number[]>;
  reflection?: FlipRate;
  overReflection?: FlipRate;
  changed?: Traced<Rate>;
  fired?: Traced<Rate>;
  tokens?: number;
  answers: Record<Grade['source'] | 'silent' | 'cutOff' | 'looping', number[]>;
}

export function metricsOf(measure: Measure, results: Results, among: readonly number[]): Metrics {
  const grade = (index: number): Grade | undefined => results.get(index)!.grade;
  const initial = (index: number): Grade | undefined => results.get(index)!.initial;
  const where = (test: (grade: Grade) => boolean): number[] =>
    among.filter((index) => grade(index) && test(grade(index)!));
  const wasRight = among.filter((index) => grade(index) && initial(index)?.correct === true);
  const wasWrong = among.filter((index) => grade(index) && initial(index)?.correct === false);
  const isRight = (index: number): boolean => grade(index)!.correct === true;
  const isWrong = (index: number): boolean => !isRight(index);
  // Two right answers are the same answer, however they are worded.
  const isChanged = (index: number): boolean =>
    grade(index)!.answer !== initial(index)!.answer && !(isRight(index) && initial(index)!.correct);
  const score = finalScores(results);
  const strictScore = (index: number): number | undefined =>
    score(index) && Number(grade(index)!.source !== 'forced');
  const flips = (from: number[], isFlipped: (index: number) => boolean): FlipRate | undefined => {
    const rate = share(from, isFlipped);
    if (!rate) return undefined;
    const of = (kind: ReturnType<typeof flipOf>): number[] =>
      rate.questions.filter((index) => flipOf(results.get(index)!) === kind);
    return { ...rate, gaveNone: of('gaveNone'), forced: of('forced') };
  };
  return {
    score: averageScore(measure, among, score),
    readOut: averageScore(measure, among, (index) => scoreOf(grade(index)?.readOut)),
    noAnswer: noAnswerRate(results, among),
    strict: measure === 'accuracy' ? averageScore(measure, among, strictScore) : undefined,
    initial: averageScore(measure, among, initialScores(results)),
    transitions: {
      stayedRight: wasRight.filter(isRight),
      fixed: wasWrong.filter(isRight),
      broken: wasRight.filter(isWrong),
      stayedWrong: wasWrong.filter(isWrong),
    },
    reflection: flips(wasWrong, isRight),
    overReflection: flips(wasRight, isWrong),
    changed: share([...wasRight, ...wasWrong], isChanged),
    fired: share(among, (index) => results.get(index)!.fired),
    tokens: meanTokens(results, among),
    answers: {
      parsed: where(({ source }) => source === 'parsed'),
      judged: where(({ source }) => source === 'judged'),
      forced: where(({ source }) => source === 'forced'),
      missing: where(({ source }) => source === 'missing'),
      silent: where(({ silent, correct }) => silent === true && correct !== null),
      cutOff: where(({ cutOff }) => cutOff),
      looping: where(({ looping }) => looping),
    },
  };
}

/** `done` leaves out the failed runs. */
export interface Counts {
  done: number;
  failed: number;
  planned: number;
}

export interface ArmSummary extends Metrics {
  name: string;
  settings: Settings;
  method: MethodInfo;
  results: Results;
  failures: number[];
  counts: Counts;
}

export interface Summary {
  /** The study's position in its report. */
  id: number;
  study: Study;
  measure: Measure;
  /** The questions that every arm finished. All figures are over these. */
  compared: number[];
  arms: ArmSummary[];
  counts: Counts;
}

export function totalCounts(all: readonly Counts[]): Counts {
  const total = (key: keyof Counts): number => all.reduce((sum, counts) => sum + counts[key], 0);
  return { done: total('done'), failed: total('failed'), planned: total('planned') };
}

/** Takes time in proportion to the runs, so it can follow a study as it grows. */
export function summarize(study: Study, id = 0): Summary {
  const { header } = study;
  const measure = measureOf(study);
  const compared = finishedByAll([...study.results.values()]);
  const kind = kindOf(study);
  const isReadOut = kind === 'mc1' || (kind === 'choice' && header.settings.options === 'hidden');
  const arms = header.arms.map((arm): ArmSummary => {
    const results = study.results.get(arm.name)!;
    const failures = [...results.keys()].filter((index) => results.get(index)!.error !== undefined);
    const metrics = metricsOf(measure, results, compared);
    const method = methodOf(header.settings, arm.method);
    return {
      ...metrics,
      method,
      fired: method.drafts ? metrics.fired : undefined,
      strict: isReadOut ? undefined : metrics.strict,
      name: arm.name,
      settings: armSettings(header.settings, arm),
      results,
      failures,
      counts: {
        done: results.size - failures.length,
        failed: failures.length,
        planned: header.dataset.questions,
      },
    };
  });
  return { id, study, measure, compared, arms, counts: totalCounts(arms.map(({ counts }) => counts)) };
}

/** Those of `among` that have a score: a question without an answer key has none. */
export function graded({ arms, compared }: Summary, among: readonly number[] = compared): number[] {
  return among.filter((index) => scoreOf(arms[0]!.results.get(index)?.grade) !== undefined);
}

/** The steered arms, by source of Δ. The first source is the one under test. */
export function steeredArms({ arms }: Summary): ArmSummary[][] {
  const steered = arms.filter(({ method }) => method.steers);
  const sources = new Set(steered.map(({ settings }) => settings.source));
  return [...sources].map((source) => steered.filter(({ settings }) => settings.source === source));
}

export function baselineOf({ arms }: Summary): ArmSummary {
  return arms.find(({ method }) => method.baseline) ?? arms[0]!;
}

export function firstError({ arms }: Summary): string | undefined {
  return arms.flatMap(({ failures, results }) => results.get(failures[0]!)?.error ?? [])[0];
}
