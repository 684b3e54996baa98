import type { Question } from '../../core/question.ts';
import { extendLog, evaluate as evaluateLab, type Evaluation, headerOf } from '../../eval/evaluate.ts';
import type { SignalRequest } from '../../eval/log-signals.ts';
import type { Study } from '../../eval/study.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { openLab } from '../../lab/open.ts';
import { triggerInUse } from '../../methods/lab.ts';
import { DEFAULT_CLASSIFIER } from '../../models/bert-checkpoint.ts';
import type { ProbeFile } from '../../utd/probe.ts';
import type { Threshold } from '../../utd/replay.ts';
import { encoderBytes } from '../encoders.ts';
import { browserHost, CLASSIFIER, type SteeringInputs } from '../host.ts';
import { concurrencyOf, inTurn, type JobContext, throttle } from '../job.ts';
import { logPath, logsOfJob } from '../log-files.ts';
import type { OpenLog } from './logs.ts';

/** The page redraws every table for each update, so larger studies report less often. */
const restAfterUpdate = (runs: number): number => Math.max(500, runs / 2);

export type EvaluationWork = { measure?: SignalRequest } &
  /** Without a path, the log is a stored one of this very job, or a new one. */
  ({ evaluation: Evaluation; path?: string } | { critiques: Threshold[]; study: Study; path: string });

export interface LiveLog extends OpenLog {
  /** Such as a trigger that has seen the questions. */
  notes: string[];
  /** Where one was fitted to the log. */
  probe?: ProbeFile;
}

interface Request extends SteeringInputs {
  work: EvaluationWork;
  /** The name of the channel on which the page runs Python. */
  codeChannel: string;
}

async function perform(
  { work, vector, trigger, probe, codeChannel }: Request,
  { onUpdate, ...watch }: JobContext<LiveLog>,
): Promise<LiveLog> {
  const store = await opfsStore();
  const questions: readonly Question[] =
    'study' in work ? [...work.study.questions.values()] : work.evaluation.dataset.questions;
  // The page states a grader's download by the first question, too.
  const isScored = questions[0]?.kind === 'continuation';
  const notes: string[] = [];
  const graded = questions.filter(({ kind }) => isScored || kind !== 'continuation');
  const lab = await openLab(
    browserHost(codeChannel),
    { vector, trigger, probe, questions: graded },
    { ...watch, onNote: (note) => notes.includes(note) || notes.push(note) },
  );
  const { arms, settings } = 'study' in work ? work.study.header : work.evaluation;
  const armSettings = arms.map((arm) => ({ ...settings, ...arm }));
  // A missing encoder must stop the job, not be logged as a failure of every question.
  await triggerInUse(lab, armSettings)?.predict('', 0);
  const send = throttle(onUpdate, restAfterUpdate(questions.length * arms.length));
  const options = (path: string): Parameters<typeof evaluateLab>[4] => ({
    ...watch,
    measure: work.measure,
    concurrency: concurrencyOf(lab.engine.info),
    onStudy: (study) => send({ path, study, notes }),
    onNote: (note) => notes.push(note),
    // The page has its own words for a log that resumes, and no use for its path.
    onResume: () => {},
  });

  if ('study' in work) {
    const { path, study, critiques } = work;
    return { path, notes, ...(await extendLog(lab, store, path, study, critiques, options(path))) };
  }
  const evaluation = { ...work.evaluation, classifier: isScored ? DEFAULT_CLASSIFIER : undefined };
  const header = headerOf(lab, evaluation);
  const path =
    work.path ??
    (await logsOfJob(store, header))[0]?.path ??
    (await logPath(store, header.dataset.name, crypto.randomUUID()));
  return { path, notes, ...(await evaluateLab(lab, store, path, evaluation, options(path))) };
}

/** Starts or resumes an evaluation, or adds critiques or signals to one. */
export function evaluate(request: Request, context: JobContext<LiveLog>): Promise<LiveLog> {
  return inTurn(() => perform(request, context));
}

/** Resolves once the last evaluation has let go of its log. */
export function evaluationEnded(): Promise<void> {
  return inTurn(async () => undefined);
}

/** The bytes that the toxicity classifier would still download. */
export function classifierSize(_input: undefined, { signal }: JobContext): Promise<number> {
  return encoderBytes(CLASSIFIER, signal);
}
