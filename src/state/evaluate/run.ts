/** Starts, resumes and stops evaluations. */
import { readsProbe } from '../../utd/signals.ts';
import { expose } from 'comlink';
import { UserError } from '../../core/errors.ts';
import { questionSchema } from '../../core/question.ts';
import type { Study } from '../../eval/study.ts';
import type { CodeRunner } from '../../grading/code/runner.ts';
import { defaultGrading } from '../../methods/settings.ts';
import { methodOf } from '../../methods/table.ts';
import { sampleOf } from '../../tasks/select.ts';
import type { ProbeFile } from '../../utd/probe.ts';
import type { Threshold } from '../../utd/replay.ts';
import type { CodeService, SteeringInputs } from '../../worker/host.ts';
import { failureOf } from '../../worker/job.ts';
import type { EvaluationWork, LiveLog } from '../../worker/jobs/evaluate.ts';
import { type DocumentStore, ownDocument, runnerOf } from '../document/store.ts';
import { probeOf } from '../probes.ts';
import { advised } from '../runs.ts';
import { deltaOf, steeringInputs } from '../sources.ts';
import { createTask } from '../task.ts';
import { useTriggers } from '../triggers.ts';
import { useView } from '../view.ts';
import { runJob } from '../worker-client.ts';
import { useData } from './data.ts';
import { refreshLogs, showLogs, updateLog, useLogs } from './logs.ts';
import { checkLists, designOf, planOf } from './plan.ts';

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

export function lookUpClassifier(): Promise<void> {
  return classifierTask.start(async ({ signal }) => {
    useLogs.setState({ classifierBytes: await runJob('classifierSize', undefined, { signal }) });
  });
}

/** A job that was stopped has logged more than it has reported. */
async function reread(path: string): Promise<void> {
  await runJob('evaluationEnded', undefined);
  updateLog(await runJob('openLog', path));
}

function start(
  plan: () => EvaluationWork & SteeringInputs,
  document = ownDocument,
  onEnd?: (log: LiveLog) => unknown,
): Promise<void> {
  return evaluateTask.start(async ({ signal, onProgress }) => {
    await advised(document);
    const { trigger, vector, ...work } = plan();
    const ended = new AbortController();
    let { path } = work;
    const onUpdate = (log: LiveLog): void => {
      if (path === undefined) {
        void showLogs([log.path]);
        useView.setState({ section: 'result' });
      }
      ({ path } = log);
      useLogs.setState({ live: path });
      updateLog(log);
      if (useLogs.getState().shown.includes(path)) useLogs.setState({ notes: log.notes });
    };
    useLogs.setState({ live: path });
    try {
      const { settings, arms } = 'study' in work ? work.study.header : work.evaluation;
      // Only a gate reads the chosen probe. Any other log gets one of its own.
      const isGated = arms.some((arm) => readsProbe(methodOf(settings, arm.method)));
      const probe = isGated ? await probeOf(settings) : undefined;
      const request = { work, trigger, vector, probe, codeChannel: serveCode(ended.signal) };
      const log = await runJob('evaluate', request, { signal, onProgress, onUpdate });
      onUpdate(log);
      await onEnd?.(log);
    } catch (error) {
      // If this fails too, the last report stays on screen, and `error` is the one to show.
      if (path !== undefined) void reread(path).catch(() => undefined);
      throw error;
    } finally {
      ended.abort();
      useLogs.setState({ live: undefined });
      if (useLogs.getState().classifierBytes) void lookUpClassifier();
      if (path !== undefined) void refreshLogs();
    }
  });
}

export function runEvaluation(document: DocumentStore): void {
  const model = runnerOf(document.getState());
  if (!model) return;
  void start(() => {
    const { dataset } = useData.getState();
    if (!dataset) throw new UserError('bad-input', 'Choose the questions first.');
    const now = document.getState();
    checkLists(now);
    const [plan, delta] = [planOf(now.preferences), deltaOf(now)];
    const questions = sampleOf(dataset.questions, plan.limit, now.settings.seed);
    const settings = { ...now.settings, source: delta.origin, grading: defaultGrading(questions) };
    const label = plan.label.trim() || undefined;
    const evaluation = {
      ...designOf(plan, settings, model),
      label,
      dataset: { name: dataset.name, questions },
    };
    return {
      evaluation,
      measure: { signals: plan.type === 'methods' ? plan.signals : [] },
      ...steeringInputs(delta),
    };
  }, document);
}

/** A log goes on with the trigger or vector that it was begun with, whichever is chosen now. */
function inputsOf({ header: { inputs } }: Study): SteeringInputs {
  const { triggers, vectors } = useTriggers.getState();
  return {
    trigger: triggers.find(({ hash }) => hash === inputs.trigger)?.place,
    vector: vectors.find(({ hash }) => hash === inputs.vector),
  };
}

/** Resuming needs all of a log's questions with their text, and no plug-in. A regraded log only follows its original. */
export function canResume({ header, questions }: Study): boolean {
  const { withoutText, regraded, shard, settings, dataset } = header;
  return !withoutText && !regraded && !shard && !settings.plugins && questions.size === dataset.questions;
}

export function resumeEvaluation(path: string): void {
  const study = useLogs.getState().studies[path]!;
  const { settings, arms, plan, label, dataset } = study.header;
  void start(() => {
    const questions = [...study.questions]
      .sort(([a], [b]) => a - b)
      .map(([, question]) => questionSchema.parse(question));
    const evaluation = { settings, arms, plan, label, dataset: { name: dataset.name, questions } };
    return { path, evaluation, ...inputsOf(study) };
  });
}

export function computeCritiques(path: string, threshold: Threshold): void {
  const study = useLogs.getState().studies[path]!;
  void start(() => ({ path, study, critiques: [threshold], ...inputsOf(study) }));
}

export function measureSignals(
  path: string,
  signals: string[],
  onProbe?: (probe: ProbeFile) => unknown,
): void {
  const study = useLogs.getState().studies[path]!;
  const onEnd = ({ probe }: LiveLog): unknown => probe && onProbe?.(probe);
  void start(() => ({ path, study, critiques: [], measure: { signals } }), ownDocument, onEnd);
}
