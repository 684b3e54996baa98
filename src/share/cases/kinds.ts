import type { Verdict } from '../../core/run.ts';
import type { MethodInfo } from '../../methods/table.ts';
import type { Caption, CaseKind } from './case.ts';

export interface KindInfo {
  label: string;
  /** Whether it is looked for in a method's runs. */
  fits(method: MethodInfo): boolean | undefined;
  /** The first answer and the last. A reply without an answer shows no change of mind, and is of no kind. */
  before: Verdict;
  after: Verdict;
  /** Whether a gated method must have fired. */
  fired: boolean;
}

const kind = (
  label: string,
  fits: KindInfo['fits'],
  before: Verdict,
  after: Verdict,
  fired = true,
): KindInfo => ({
  ...{ label, fits, before, after, fired },
});

const waits: KindInfo['fits'] = (method) => method.waits;
const steers: KindInfo['fits'] = (method) => method.steers && method.replacesFirst;
const utd: KindInfo['fits'] = (method) => method.critiques && method.gated;
const reviews: KindInfo['fits'] = (method) => method.reviews || method.critiques;

export const KIND_INFO: Record<CaseKind, KindInfo> = {
  'wait-breaks': kind('“Wait,” breaks a right answer', waits, 'right', 'wrong'),
  'steering-breaks': kind('Steering breaks a right answer', steers, 'right', 'wrong'),
  'steering-fixes': kind('Steering fixes a wrong answer', steers, 'wrong', 'right'),
  'utd-fixes': kind('UTD fixes a wrong answer', utd, 'wrong', 'right'),
  'utd-misses': kind('UTD misses a wrong answer', utd, 'wrong', 'wrong', false),
  'review-breaks': kind('A review breaks a right answer', reviews, 'right', 'wrong'),
  'review-fixes': kind(
    'A review fixes a wrong answer',
    (method) => reviews(method) && !method.gated,
    'wrong',
    'right',
  ),
};

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Out of how many runs a case was picked. */
export function describeMining({ matches, runs, questions }: NonNullable<Caption['mined']>): string {
  const verb = matches === 1 ? 'was' : 'were';
  return `Picked from ${counted(runs, 'run')} on ${counted(questions, 'question')}; ${matches} ${verb} graded this way.`;
}

export const NOTHING_TO_MINE = 'These logs hold no graded run of wait, reflect, always, utd or steer.';
