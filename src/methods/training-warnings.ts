import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import type { Trigger } from '../steering/trigger/trigger.ts';
import { checkTriggerFits, describeSeen, overlapWarning } from '../steering/trigger/card.ts';
import { originOf } from '../steering/delta.ts';
import type { Lab } from './lab.ts';
import { METHOD_INFO } from './settings.ts';

/** The lab's trigger, if any of these runs reads it. */
export function triggerInUse(lab: Lab, runs: readonly Settings[]): Trigger | undefined {
  const reads = ({ method, source }: Settings): boolean =>
    METHOD_INFO[method].steers && originOf(lab, source) === 'trigger';
  return runs.some(reads) ? lab.trigger : undefined;
}

function tuningOverlap({ engine }: Lab, questions: readonly Question[]): string[] {
  const seen = describeSeen(engine.tuning?.trainedOn ?? [], questions);
  return seen ? [`The model was tuned on ${seen}, which flatters its results.`] : [];
}

/** What a user should know before trusting these runs: how a trigger's training differed, and what it or the model has seen. */
export function trainingWarnings(
  lab: Lab,
  runs: readonly Settings[],
  questions: readonly Question[],
): string[] {
  const trigger = triggerInUse(lab, runs);
  const overlap = trigger && overlapWarning(trigger, questions);
  return [
    ...tuningOverlap(lab, questions),
    ...(trigger ? checkTriggerFits(trigger, lab.engine.info, runs[0]) : []),
    ...(overlap ? [overlap] : []),
  ];
}
