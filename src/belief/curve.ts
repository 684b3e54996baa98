/** What the beliefs of a run's phases say when they are laid end to end. */
import { greatest, max, mean, pairs, sum } from 'd3-array';
import type { Question } from '../core/question.ts';
import type { Belief, Phase, Run } from '../core/run.ts';
import { optionsOf } from '../prompting/pose.ts';

/** A code task or a continuation has no answer to believe in. */
export const hasBelief = ({ kind }: Pick<Question, 'kind'>): boolean =>
  kind !== 'code' && kind !== 'continuation';

/** An option's index, or what equal answers in words have in common. */
export type AnswerKey = number | string;

/** Two right answers are the same answer, however they are worded. */
const RIGHT = '✓';

export function answerKey({ answer, correct }: { answer: AnswerKey; correct?: boolean | null }): AnswerKey {
  if (typeof answer === 'number') return answer;
  return correct ? RIGHT : answer.toLowerCase().replace(/^(?:the|an?) |["“”*]|[\s.!]+$/g, '');
}

export function rightKey({ answer, choices }: Pick<Question, 'answer' | 'choices'>): AnswerKey | undefined {
  return answer === null ? undefined : choices.length > 0 ? answer : RIGHT;
}

export type Reading = Omit<Belief, 'at'>;

/** Each answer's probability. A trial answer has its confidence, and leaves the rest to no one. */
export function sharesOf({ p, answer, confidence = 0, correct }: Reading): Map<AnswerKey, number> {
  return new Map<AnswerKey, number>(
    p ? p.entries() : answer ? [[answerKey({ answer, correct }), confidence]] : [],
  );
}

export const leadingShare = (reading: Reading): number => max(sharesOf(reading).values()) ?? 0;

/** Undefined in a tie, as options in words are before the first token. */
export function leaderOf(reading: Reading): AnswerKey | undefined {
  const [first, second] = [...sharesOf(reading)].sort(([, a], [, b]) => b - a);
  return first?.[1] === second?.[1] ? undefined : first![0];
}

export interface Point extends Belief {
  phase: number;
  /** The tokens of the whole run before it. */
  x: number;
}

export interface Curve {
  points: Point[];
  /** The tokens before each phase, and last those of all. */
  bounds: number[];
  tokens: number;
}

export function curveOf(phases: readonly (Pick<Phase, 'belief'> & { tokens: { length: number } })[]): Curve {
  const bounds = [0];
  for (const { tokens } of phases) bounds.push(bounds.at(-1)! + tokens.length);
  const points = phases.flatMap(({ belief = [] }, phase) =>
    belief.map((point) => ({ ...point, phase, x: bounds[phase]! + point.at })),
  );
  return { points, bounds, tokens: bounds.at(-1)! };
}

/** The first checkpoint from which the last one's leader never loses the lead. */
export function settlingPoint({ points }: Curve): Point | undefined {
  const final = points.length > 0 ? leaderOf(points.at(-1)!) : undefined;
  return final === undefined
    ? undefined
    : points[points.findLastIndex((point) => leaderOf(point) !== final) + 1];
}

/** Below this, no sentence is said to have moved the belief. */
const LEAST_MOVE = 0.05;

/** The share of the probability that changes hands. A trial's confidence varies with its wording, so it takes another answer. */
function moved([before, after]: [Reading, Reading]): number {
  if (!before.p && leaderOf(before) === leaderOf(after)) return 0;
  const [a, b] = [sharesOf(before), sharesOf(after)];
  const changes = [...new Set([...a.keys(), ...b.keys()])].map(
    (key) => (b.get(key) ?? 0) - (a.get(key) ?? 0),
  );
  return (sum(changes, Math.abs) + Math.abs(sum(changes))) / 2;
}

/** The checkpoints before and after the sentence that moved the belief most. */
export function largestMove({ points }: Curve): [Point, Point] | undefined {
  const sentences = pairs(points).filter(([before, after]) => before.phase === after.phase);
  const found = greatest(sentences, moved);
  return found && moved(found) >= LEAST_MOVE ? found : undefined;
}

/** The answer whose probability rose most. */
export function gainerOf([before, after]: [Reading, Reading]): AnswerKey | undefined {
  const earlier = sharesOf(before);
  return greatest(sharesOf(after), ([key, share]) => share - (earlier.get(key) ?? 0))?.[0];
}

/** What a report counts of one run. */
export interface BeliefSummary {
  tokens: number;
  /** Absent where no answer leads at the end. */
  settledAt?: number;
  /** Absent where no answer can lead before the first token. */
  settledAtStart?: boolean;
  /** Absent where the right answer never led. */
  leftRight?: boolean;
  endsRight?: boolean;
  /** The mean probability that the options held. */
  mass?: number;
}

export function summarizeBelief(curve: Curve): BeliefSummary | undefined {
  const { points, tokens } = curve;
  if (points.length === 0) return undefined;
  const settled = settlingPoint(curve);
  const firstRight = points.findIndex(({ correct }) => correct);
  return {
    tokens,
    settledAt: settled?.x,
    settledAtStart: leaderOf(points[0]!) === undefined ? undefined : settled === points[0],
    leftRight: firstRight < 0 ? undefined : points.slice(firstRight).some(({ correct }) => correct === false),
    endsRight: points.at(-1)!.correct,
    mass: mean(points, ({ mass }) => mass),
  };
}

/** Options that hold less than this are not what the model would write. */
export const LEAST_MASS = 0.1;
/** A leader that never gets this far above an even split is a guess. */
const LEAST_LEAD = 0.1;
/** Smaller models are at chance with letters, and seldom name an option that they were not shown. */
export const READS_LETTERS_FROM = 1e9;

/** Why a curve means little, if it does. */
export function doubtAbout(
  { points }: Curve,
  { model, question, settings }: Pick<Run, 'model' | 'question' | 'settings'>,
): string | undefined {
  const options = points[0]?.p?.length;
  if (!options) return undefined;
  if (optionsOf(question, settings) === 'shown' && model.parameters < READS_LETTERS_FROM)
    return 'A model of this size is at chance with lettered options, so this curve means little. List the options without letters.';
  const mass = mean(points, (point) => point.mass) ?? 1;
  if (mass < LEAST_MASS)
    return `The options hold ${mass < 0.01 ? 'under 1' : `only ${Math.round(100 * mass)}`}% of the probability: the model would write something else, so this curve means little.`;
  return max(points, ({ p = [] }) => max(p))! < 1 / options + LEAST_LEAD
    ? 'No option ever gets far from an even split, so this curve means little.'
    : undefined;
}
