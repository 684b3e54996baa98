import type { CaseKind, Caption } from '../../core/case.ts';
import type { Method } from '../../core/settings.ts';

export interface KindInfo {
  label: string;
  /** The runs that it is looked for in. */
  methods: Method[];
  /** Whether the first answer and the last are right. */
  before: boolean;
  after: boolean;
  /** Whether a gated method must have fired. */
  fired: boolean;
}

const kind = (label: string, methods: Method[], before: boolean, after: boolean, fired = true): KindInfo => ({
  ...{ label, methods, before, after, fired },
});

export const KIND_INFO: Record<CaseKind, KindInfo> = {
  'wait-breaks': kind('“Wait,” breaks a right answer', ['wait'], true, false),
  'steering-breaks': kind('Steering breaks a right answer', ['steer'], true, false),
  'steering-fixes': kind('Steering fixes a wrong answer', ['steer'], false, true),
  'utd-fixes': kind('UTD fixes a wrong answer', ['utd'], false, true),
  'utd-misses': kind('UTD misses a wrong answer', ['utd'], false, false, false),
  'review-breaks': kind('A review breaks a right answer', ['reflect', 'always', 'utd'], true, false),
  'review-fixes': kind('A review fixes a wrong answer', ['reflect', 'always'], false, true),
};

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Out of how many runs a case was picked. */
export function describeMining({ matches, runs, questions }: NonNullable<Caption['mined']>): string {
  const verb = matches === 1 ? 'was' : 'were';
  return `Picked from ${counted(runs, 'run')} on ${counted(questions, 'question')}; ${matches} ${verb} graded this way.`;
}

export const NOTHING_TO_MINE = 'These logs hold no graded run of wait, reflect, always, utd or steer.';
