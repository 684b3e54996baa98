/** Starts, resumes and stops evaluations. */
import { expose } from 'comlink';
import { create } from 'zustand';
import { UserError } from '../../core/errors.ts';
import { questionSchema } from '../../core/question.ts';
import type { Study } from '../../eval/study.ts';
import type { CodeRunner } from '../../grading/code/runner.ts';
import { defaultGrading } from '../../methods/settings.ts';
import { sampleOf } from '../../tasks/select.ts';
import type { Threshold } from '../../utd/replay.ts';
import type { CodeService } from '../../worker/host.ts';
import { failureOf } from '../../worker/job.ts';
import type { EvaluationWork, LiveLog } from '../../worker/jobs/evaluate.ts';
import { calibrationLookedUp } from '../calibration.ts';
import { useModel } from '../model.ts';
import { useSettings } from '../settings.ts';
import { deltaOf, steeringInputs } from '../sources.ts';
import { createTask } from '../task.ts';
import { triggersListed } from '../triggers.ts';
import { runJob } from '../worker-client.ts';
import { useData } from './data.ts';
import { refreshLogs, showLogs, updateLog, useLogs } from './logs.ts';
import { designOf, listFaults, usePlan } from './plan.ts';

let runner: CodeRunner | undefined;
let jobEnded: AbortSignal | undefined;
let channel: BroadcastChannel | undefined;

const service: CodeService = async (program) => {
  const signal = jobEnded;
  try {
    const { openBrowserCodeRunner } = await import('../../grading/code/browser-runner.ts');
    return { verdict: await (runner ??= openBrowserCodeRunner())(program, signal) };
  } catch (error) {
    return { failure: failureOf(error) };
  }
};

/** Runs the worker's Python programs until `signal` aborts. Returns the name of this page's channel. */
function serveCode(signal: AbortSignal): string {
  jobEnded = signal;
  if (!channel) expose(service, (channel = new BroadcastChannel(`thinktwice-code-${crypto.randomUUID()}`)));
  return channel.name;
}

export const evaluateTask = createTask();
export const classifierTask = createTask();

/** `path` is the log that is being written. */
export const useEvaluation = create<{ path?: string; classifierBytes?: number }>(() => ({}));

export function lookUpClassifier(): Promise<void> {
  return classifierTask.start(async ({ signal }) => {
    useEvaluation.setState({ classifierBytes: await runJob('classifierSize', undefined, { signal }) });
  });
}

/** A job that was stopped has logged more than it has reported. */
async function reread(path: string): Promise<void> {
  await runJob('evaluationEnded', undefined);
  updateLog(await runJob('openLog', path));
}

function start(plan: () => Promise<EvaluationWork>): Promise<void> {
  return evaluateTask.start(async ({ signal, onProgress }) => {
    await triggersListed();
    const work = await plan();
    const ended = new AbortController();
    let { path } = work;
    const onUpdate = (log: LiveLog): void => {
      if (path === undefined) void showLogs([log.path]);
      ({ path } = log);
      useEvaluation.setState({ path });
      updateLog(log);
      if (useLogs.getState().shown.includes(path)) useLogs.setState({ notes: log.notes });
    };
    useEvaluation.setState({ path });
    try {
      const request = { work, ...steeringInputs(), codeChannel: serveCode(ended.signal) };
      onUpdate(await runJob('evaluate', request, { signal, onProgress, onUpdate }));
    } catch (error) {
      // If this fails too, the last report stays on screen, and `error` is the one to show.
      if (path !== undefined) void reread(path).catch(() => undefined);
      throw error;
    } finally {
      ended.abort();
      useEvaluation.setState({ path: undefined });
      if (useEvaluation.getState().classifierBytes) void lookUpClassifier();
      if (path !== undefined) void refreshLogs();
    }
  });
}

export function runEvaluation(): void {
  const { dataset } = useData.getState();
  const model = useModel.getState().info;
  if (!dataset || !model) return;
  void start(async () => {
    for (const [label, fault] of listFaults) throw new UserError('bad-input', `${label}: ${fault}`);
    await calibrationLookedUp();
    const [plan, settings] = [usePlan.getState(), useSettings.getState()];
    const questions = sampleOf(dataset.questions, plan.limit, settings.seed);
    const design = designOf(
      plan,
      { ...settings, source: deltaOf().origin, grading: defaultGrading(questions) },
      model,
    );
    const label = plan.label.trim() || undefined;
    return { evaluation: { ...design, label, dataset: { name: dataset.name, questions } } };
  });
}

/** Resuming needs all of a log's questions with their text, and no plug-in. A regraded log only follows its original. */
export function canResume({ header, questions }: Study): boolean {
  const { withoutText, regraded, shard, settings, dataset } = header;
  return !withoutText && !regraded && !shard && !settings.plugins && questions.size === dataset.questions;
}

export function resumeEvaluation(path: string): void {
  const study = useLogs.getState().studies[path]!;
  const { settings, arms, plan, label, dataset } = study.header;
  void start(async () => {
    const questions = [...study.questions]
      .sort(([a], [b]) => a - b)
      .map(([, question]) => questionSchema.parse(question));
    return { path, evaluation: { settings, arms, plan, label, dataset: { name: dataset.name, questions } } };
  });
}

export function computeCritiques(path: string, threshold: Threshold): void {
  void start(async () => ({ path, study: useLogs.getState().studies[path]!, critiques: [threshold] }));
}
