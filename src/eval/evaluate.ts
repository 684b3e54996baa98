/** Runs a design over questions into a log, or goes on where that log stopped. */
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import type { Store } from '../io/store.ts';
import { checkMethodRoom, checkRunnable, type Lab, trainingWarnings, triggerInUse } from '../methods/lab.ts';
import { checkLoaded } from '../methods/plugins.ts';
import { resolveSettings, withPluginsInUse } from '../methods/settings.ts';
import { methodOf } from '../methods/table.ts';
import { overlap } from '../steering/trigger/card.ts';
import type { Trigger } from '../steering/trigger/trigger.ts';
import { type Shard, shardOf } from '../tasks/select.ts';
import type { Threshold } from '../utd/replay.ts';
import { signalOf } from '../utd/signals.ts';
import { type Evaluated, type EvaluateOptions, fillLog } from './fill-log.ts';
import {
  armSettings,
  type Header,
  MAX_QUESTIONS,
  plannedThresholds,
  questionsFingerprint,
  sweptMethod,
} from './format.ts';
import { checkSignals } from './log-signals.ts';
import type { Design } from './plans.ts';
import type { Study } from './study.ts';

export interface Evaluation extends Design {
  /** The questions of all shards. */
  dataset: { name: string; questions: readonly Question[] };
  shard?: Shard;
  label?: string;
  /** Names the toxicity classifier, where one grades. */
  classifier?: string;
}

function checkEvaluation(lab: Lab, { dataset, settings, arms, plan, shard }: Evaluation): void {
  const { questions } = dataset;
  if (shardOf(questions, shard).length === 0 || arms.length === 0) {
    const what = shard
      ? `Shard ${shard.index}/${shard.count} of ${questions.length} questions has`
      : 'There is';
    throw new UserError('bad-input', `${what} nothing to run.`);
  }
  if (questions.length > MAX_QUESTIONS) {
    throw new UserError('bad-input', `A log takes up to ${MAX_QUESTIONS} questions. Run a sample of them.`);
  }
  const kinds = new Map(questions.map((question) => [question.kind, question]));
  for (const arm of arms) {
    const checked = resolveSettings(armSettings(settings, arm), lab.engine.info, lab);
    if (methodOf(checked).gated && settings.tau === null) {
      throw new UserError('bad-input', `${arm.method} needs a τ. Calibrate it, or set it.`);
    }
    checkMethodRoom(lab, shardOf(questions, shard), checked);
    for (const question of kinds.values()) checkRunnable(lab, question, checked);
  }
  if (plan.type === 'thresholds')
    checkMethodRoom(lab, shardOf(questions, shard), { ...settings, method: sweptMethod({ plan }) });
}

/** Hashes of the trigger and the control vector, as far as the arms read them. */
function steeringInputs(
  { trigger, vector }: Pick<Lab, 'trigger' | 'vector'>,
  runs: Settings[],
): Header['inputs'] {
  if (!runs.some((settings) => methodOf(settings).steers)) return {};
  return { ...(trigger && { trigger: trigger.hash }), ...(vector && { vector: vector.hash }) };
}

const runsOf = ({ settings, arms }: Design): Settings[] => arms.map((arm) => armSettings(settings, arm));

function trainingOf({ card }: Trigger, questions: readonly Question[]): Header['trigger'] {
  const { route, datasets, share, trained, encoder } = card;
  return { route, datasets, share, trained, encoder: encoder.name, overlap: overlap(card, questions) };
}

export function headerOf(lab: Lab, evaluation: Evaluation): Header {
  const { label, dataset, settings, arms, plan, shard, classifier } = evaluation;
  const { name, questions } = dataset;
  const trigger = triggerInUse(lab, runsOf(evaluation));
  return {
    label,
    model: lab.engine.info,
    dataset: { name, questions: questions.length, fingerprint: questionsFingerprint(questions) },
    settings: withPluginsInUse({ ...settings, method: arms[0]!.method }, [
      ...arms.map(({ method }) => method),
      sweptMethod({ plan }),
    ]),
    inputs: {
      ...steeringInputs({ trigger, vector: lab.vector }, runsOf(evaluation)),
      ...(classifier && { classifier }),
      ...(lab.judge && { judge: lab.judge.name }),
    },
    trigger: trigger && trainingOf(trigger, questions),
    arms,
    plan,
    shard,
  };
}

export async function evaluate(
  lab: Lab,
  store: Store,
  path: string,
  evaluation: Evaluation,
  options: EvaluateOptions = {},
): Promise<Evaluated> {
  checkEvaluation(lab, evaluation);
  const { dataset, shard, arms } = evaluation;
  for (const warning of trainingWarnings(lab, runsOf(evaluation), dataset.questions))
    options.onNote?.(warning);
  const questions = new Map(shardOf([...dataset.questions.entries()], shard));
  const header = headerOf(lab, evaluation);
  checkSignals(lab, header, options.measure ?? {}, dataset.questions[0]!);
  const thresholds = plannedThresholds(header).filter(({ halt }) => halt === 'now');
  return fillLog(
    lab,
    store,
    path,
    { header, questions, peers: dataset.questions, arms, thresholds },
    options,
  );
}

/** Adds to the log behind `study` the critiques that `thresholds` lack, and the signals to `measure`. The lab must hold the log's model. */
export async function extendLog(
  lab: Lab,
  store: Store,
  path: string,
  study: Study,
  thresholds: readonly Threshold[],
  options: EvaluateOptions = {},
): Promise<Evaluated> {
  if (study.header.withoutText) throw new UserError('bad-input', `${path} was saved without its questions.`);
  const { judge } = study.header.inputs;
  // A judge also reads the samples that a draft is compared with.
  const grades =
    thresholds.length > 0 ||
    options.measure?.signals?.some((signal) => signalOf({ signal }).reads?.includes('samples'));
  if (grades && judge !== lab.judge?.name)
    throw new UserError(
      'bad-input',
      `This log’s replies were read by the judge ${judge}, which new runs would lack. Add them to the log that it was regraded from.`,
    );
  checkLoaded(lab.plugins, study.header.settings);
  checkMethodRoom(lab, study.questions.values(), {
    ...study.header.settings,
    method: sweptMethod(study.header),
  });
  const header = { ...study.header, model: lab.engine.info };
  checkSignals(lab, header, options.measure ?? {}, study.questions.values().next().value!);
  const work = { header, questions: study.questions, arms: [], thresholds };
  return fillLog(lab, store, path, work, options);
}
