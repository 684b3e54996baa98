import { hasBelief } from '../belief/curve.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { checkGradable, type GradingLab } from '../grading/grade-turn.ts';
import { checkRoom } from '../prompting/room.ts';
import { checkHalts } from '../steering/after-halt.ts';
import { checkSource, originOf, type SteeringLab } from '../steering/delta.ts';
import { checkTriggerFits, describeSeen, overlapWarning } from '../steering/trigger/card.ts';
import type { Trigger } from '../steering/trigger/trigger.ts';
import type { CalibrationLab } from '../utd/calibration.ts';
import { checkEngineMeasures, checkMeasurable } from '../utd/measure.ts';
import { checkLoaded, type Plugins } from './plugins.ts';
import { withPluginsInUse } from './settings.ts';
import { methodOf } from './table.ts';

/** A model, with whatever else the methods and their grading may need. */
export interface Lab extends SteeringLab, GradingLab, CalibrationLab {
  plugins?: Plugins;
}

/** Refuses questions whose conversations under this method could outgrow the backend's memory. */
export function checkMethodRoom(lab: Lab, questions: Iterable<Question>, settings: Settings): void {
  const { critiques, waits, reviews, steers, reasons } = methodOf(settings);
  const makesPair =
    steers && settings.alpha !== 0 && !lab.carried && originOf(lab, settings.source) === 'pair';
  const phases = critiques ? 3 : waits || reviews || makesPair ? 2 : 1;
  checkRoom(lab.engine, questions, settings, { phases, reasons });
}

/** Refuses, before any work, what this lab cannot run or grade. */
export function checkRunnable(lab: Lab, question: Question, settings: Settings): void {
  checkLoaded(lab.plugins, withPluginsInUse(settings));
  checkGradable(lab, question, settings);
  if (settings.belief && !hasBelief(question))
    throw new UserError(
      'bad-input',
      `Belief is in an answer, and a ${question.kind} question has none. Run it without belief.`,
    );
  const { gated, steers, votes, endsThinking, reads } = methodOf(settings);
  if ((votes && question.kind === 'continuation') || (reads.includes('confidence') && !hasBelief(question)))
    throw new UserError(
      'bad-input',
      `${settings.method} goes by answers, and a ${question.kind} question has none.`,
    );
  if (endsThinking && settings.thinking !== 'on')
    throw new UserError(
      'bad-input',
      `${settings.method} decides where the thinking ends, so it needs a model that can think, with its thinking on.`,
    );
  checkEngineMeasures(lab.engine, settings.signal);
  if (gated) checkMeasurable(lab, question, settings);
  if (steers) checkSource(lab, settings);
  if (steers && gated) checkHalts(settings);
  checkMethodRoom(lab, [question], settings);
}

/** The lab's trigger, if any of these runs reads it. */
export function triggerInUse(lab: Lab, runs: readonly Settings[]): Trigger | undefined {
  const reads = (settings: Settings): unknown =>
    methodOf(settings).steers && originOf(lab, settings.source) === 'trigger';
  return runs.some(reads) ? lab.trigger : undefined;
}

const OWN_SYSTEM_WARNING =
  'Your system message replaces any that the template has for thinking, and a model may then leave its thinking empty.';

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
    ...(runs.some(({ system, thinking }) => system !== null && thinking === 'on')
      ? [OWN_SYSTEM_WARNING]
      : []),
    ...(trigger ? checkTriggerFits(trigger, lab.engine.info, runs[0]) : []),
    ...(overlap ? [overlap] : []),
  ];
}
