/** A belief curve in words, for the page, the command line and a figure's caption. */
import { letteredChoice, type Question } from '../core/question.ts';
import type { Belief, Phase } from '../core/run.ts';
import {
  type AnswerKey,
  type Curve,
  leaderOf,
  type Point,
  rightKey,
  settlingPoint,
  sharesOf,
} from './curve.ts';

export const FORCED_MEASUREMENT =
  'What the model would answer if it were stopped here and made to. A forced measurement, not the grade.';

export interface Answer {
  key: AnswerKey;
  label: string;
  isRight: boolean;
}

/** A question's options, or the trial answers in the order of their coming. The right one is first, in any case. */
export function answersIn(question: Question, beliefs: readonly Belief[]): Answer[] {
  const right = rightKey(question);
  const labels = new Map<AnswerKey, string>(right === undefined ? [] : [[right, String(question.answer)]]);
  question.choices.forEach((_, index) => labels.set(index, letteredChoice(question.choices, index)));
  for (const belief of beliefs)
    for (const key of sharesOf(belief).keys()) if (!labels.has(key)) labels.set(key, belief.answer ?? '?');
  return [...labels].map(([key, label]) => ({ key, label, isRight: key === right }));
}

/** "Settled at token 144 of 412", and what that left to be written. */
export function describeSettling(curve: Curve, question: Question): [headline: string, rest: string] {
  const { points, tokens } = curve;
  const settled = settlingPoint(curve);
  if (!settled) return ['Never settled', ': no answer leads at the end.'];
  const answer = answersIn(question, points).find(({ key }) => key === leaderOf(settled))?.label;
  const after = tokens - settled.x;
  const rest =
    settled === points[0]
      ? 'Nothing that was written changed the lead.'
      : after > 0
        ? `The ${after === 1 ? 'one token' : `${after} tokens`} after it (${Math.round((100 * after) / tokens)}%) did not change the lead.`
        : 'Nothing came after it.';
  const lastRight = points.findLast(({ correct }) => correct);
  const lost = lastRight && !settled.correct ? ` The right answer last led at token ${lastRight.x}.` : '';
  return [
    settled === points[0]
      ? `Settled before the first of ${tokens} tokens`
      : `Settled at token ${settled.x} of ${tokens}`,
    `, on “${answer}”. ${rest}${lost}`,
  ];
}

/** A phase under the name that it is shown by. */
export interface Stage {
  title: string;
  phase: Phase;
}

/** The text between two checkpoints of one phase. */
export function sentenceOf(stages: readonly Stage[], [before, after]: [Point, Point]): string {
  const tokens = stages[after.phase]!.phase.tokens.slice(before.at, after.at);
  return tokens
    .map(({ text }) => text)
    .join('')
    .replace(/\s+/g, ' ')
    .trim();
}
