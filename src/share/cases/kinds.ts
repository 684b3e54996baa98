import type { CaseKind, Caption } from './case.ts';
import type { Verdict } from '../../core/run.ts';
import type { Method } from '../../core/settings.ts';

export interface KindInfo {
  label: string;
  /** The runs that it is looked for in. */
  methods: Method[];
  /** The first answer and the last. A reply without an answer shows no change of mind, and is of no kind. */
  before: Verdict;
  after: Verdict;
  /** Whether a gated method must have fired. */
  fired: boolean;
}

const kind = (label: string, methods: Method[], before: Verdict, after: Verdict, fired = true): KindInfo => ({
  ...{ label, methods, before, after, fired },
});

export const KIND_INFO: Record<CaseKind, KindInfo> = {
  'wait-breaks': kind('“Wait,” breaks a right answer', ['wait'], 'right', 'wrong'),
  'steering-breaks': kind('Steering breaks a right answer', ['steer'], 'right', 'wrong'),
  'steering-fixes': kind('Steering fixes a wrong answer', ['steer'], 'wrong', 'right'),
  'utd-fixes': kind('UTD fixes a wrong answer', ['utd'], 'wrong', 'right'),
  'utd-misses': kind('UTD misses a wrong answer', ['utd'], 'wrong', 'wrong', false),
  'review-breaks': kind('A review breaks a right answer', ['reflect', 'always', 'utd'], 'right', 'wrong'),
  'review-fixes': kind('A review fixes a wrong answer', ['reflect', 'always'], 'wrong', 'right'),
};

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Out of how many runs a case was picked. */
export function describeMining({ matches, runs, questions }: NonNullable<Caption['mined']>): string {
  const verb = matches === 1 ? 'was' : 'were';
  return `Picked from ${counted(runs, 'run')} on ${counted(questions, 'question')}; ${matches} ${verb} graded this way.`;
}

export const NOTHING_TO_MINE = 'These logs hold no graded run of wait, reflect, always, utd or steer.';
