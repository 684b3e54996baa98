import { describeTransitions, type Transition, type TransitionCounts } from '../trigger/card.ts';
import type { PairRecord, PairsRecord } from './format.ts';

export interface PairsTally {
  transitions: TransitionCounts;
  /** The pairs that a trigger can learn from. */
  usable: number;
  /** Pairs with an answer that ran into the token limit. They are used like any other. */
  cutOff: number;
  failed: number;
  firstFailure?: string;
}

export const isUsable = ({ transition }: { transition: Transition }): boolean =>
  transition.endsWith('-right');

export function emptyTally(): PairsTally {
  const transitions = { 'wrong-right': 0, 'right-right': 0, 'right-wrong': 0, 'wrong-wrong': 0 };
  return { transitions, usable: 0, cutOff: 0, failed: 0 };
}

export function tallyRecord(
  tally: PairsTally,
  record: Exclude<PairsRecord, PairRecord> | Omit<PairRecord, 'part' | 'row'>,
): PairsTally {
  if (record.type === 'failure') {
    return { ...tally, failed: tally.failed + 1, firstFailure: tally.firstFailure ?? record.error.message };
  }
  const { transition, initial, reflection } = record;
  return {
    ...tally,
    transitions: { ...tally.transitions, [transition]: tally.transitions[transition] + 1 },
    usable: tally.usable + Number(isUsable(record)),
    cutOff: tally.cutOff + Number(initial.grade.cutOff || reflection.grade.cutOff),
  };
}

export function describeTally({ transitions, usable, cutOff, failed, firstFailure }: PairsTally): string {
  const pairs = Object.values(transitions).reduce((sum, count) => sum + count);
  return [
    `Pairs: ${pairs} (${describeTransitions(transitions)}).`,
    `Usable for training, since they end right: ${usable}.`,
    cutOff > 0 && `With an answer that was cut off: ${cutOff}.`,
    failed > 0 && `Questions that gave no pair: ${failed}. The first: ${firstFailure}`,
  ]
    .filter(Boolean)
    .join('\n');
}
