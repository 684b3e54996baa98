/** From a figure to its questions, and from a question to the other tabs. */
import { type Run, signalValues, TOKEN_SIGNALS } from '../../core/run.ts';
import { underGate } from '../../eval/gates.ts';
import { emptyStudy, type Result, resultsOf, type Study } from '../../eval/study.ts';
import { methodOf } from '../../methods/table.ts';
import type { Trace } from '../../report/table.ts';
import { replayDrafts, type Threshold } from '../../utd/replay.ts';
import { tokenSignalFor } from '../../utd/signals.ts';
import { firingPoint } from '../../utd/threshold.ts';
import type { OpenLog } from '../../worker/jobs/logs.ts';
import { hasDraft, NEVER } from '../deliberate.ts';
import { openScene } from '../document/open.ts';
import { MOST_TAU } from '../settings.ts';
import { runJob } from '../worker-client.ts';
import { type Inspection, useLogs } from './logs.ts';

export function inspect(title: string, { study, ...trace }: Trace): void {
  const { shown, studies, recordedPath } = useLogs.getState();
  const path = shown.filter((candidate) => studies[candidate])[study] ?? recordedPath;
  useLogs.setState({ inspection: { ...trace, path, title } });
}

export function closeInspection(): void {
  useLogs.setState({ inspection: undefined });
}

/** The results that a figure counts: an arm's, a threshold's, or else the drafts'. */
export function inspectedResults(
  study: Study,
  { arm, threshold, questions }: Inspection,
): Map<number, Result> {
  if (arm !== undefined) return study.results.get(arm)!;
  if (threshold) return replayDrafts(underGate(study, threshold), threshold, questions).results;
  return new Map([...study.firsts].map(([index, { result }]) => [index, result]));
}

/** Every run of a question, by its place in the log: the arms' first, since only they keep whole drafts. */
export async function readQuestion(
  { path, study }: OpenLog,
  index: number,
  signal: AbortSignal,
): Promise<Map<number, Run>> {
  const results = resultsOf(study, index);
  const part = { ...emptyStudy(study.header), questions: new Map([[index, study.questions.get(index)!]]) };
  const runs = await runJob('readRuns', { path, study: part, results }, { signal });
  return new Map(runs.map((run, at) => [results[at]!.place.offset, run]));
}

/** A run that always critiques is a gated one whose draft finishes, with a τ that every draft crosses. */
function asDeliberation(run: Run): Run {
  const { settings, phases } = run;
  const { critiques, gated } = methodOf(settings);
  if (!critiques || gated) return run;
  const signal = tokenSignalFor(settings);
  const firedAt = firingPoint(signalValues(phases[0]!.tokens, signal), settings.window, 0);
  return { ...run, firedAt, settings: { ...settings, signal, method: 'utd', halt: 'end', tau: 0 } };
}

/** Under the prompted protocol, a first answer is a draft that no τ has halted. */
function asDraft({ settings, phases, initialGrade, ...run }: Run): Run[] {
  const { baseline, waits, reviews } = methodOf(settings);
  if (!(baseline || waits || reviews) || settings.protocol !== 'prompted') return [];
  const draft = { phases: phases.slice(0, 1), finalPhase: undefined, initialGrade, grade: initialGrade };
  return [{ ...run, ...draft, settings: { ...settings, method: 'utd', tau: NEVER } }];
}

/** Whether a plug-in wrote, gated or graded a run, which Deliberate and Steer then can't show. */
function needsPlugin({ settings }: Run): boolean {
  const names = { method: settings.method, signal: settings.signal, grader: settings.grading };
  return settings.plugins?.some(({ kind, name }) => names[kind] === name) ?? false;
}

/**
 * The ways to open a question's logged runs, with the settings of `picked` or of `threshold`. Each is a tab that
 * has something to show of them.
 */
export function waysToOpen(
  logged: Run[],
  picked: Run,
  threshold?: Threshold,
): [tab: string, open: () => void][] {
  const first = threshold ? logged[0]! : picked;
  if (first.error || needsPlugin(first)) return [];
  const usable = [first, ...logged.filter((run) => run !== first && !run.error && !needsPlugin(run))].map(
    (run) => asDeliberation({ ...run, settings: { ...run.settings, plugins: undefined } }),
  );
  const runs = usable.some(hasDraft) ? usable : [...usable, ...usable.flatMap(asDraft).slice(0, 1)];
  const steering = runs.find(({ settings }) => methodOf(settings).steers)?.settings;
  const { model, question, settings: own } = runs[0]!;
  const settings = {
    ...own,
    ...(steering && { source: steering.source, layer: steering.layer, alpha: steering.alpha }),
    // The frontier ends at thresholds that no slider can show.
    ...(threshold && { ...threshold, tau: Math.min(Math.max(0, threshold.tau), MOST_TAU) }),
  };
  const { baseline, waits, steers, gated, endsThinking } = methodOf(own);
  const shows = {
    deliberate: runs.some(hasDraft) || endsThinking,
    steer: runs.some((run) =>
      ['baseline', 'waits', 'steers'].some((role) => methodOf(run.settings)[role as 'waits']),
    ),
    cases: !(baseline || waits || steers || gated || endsThinking),
  };
  return Object.entries(shows).flatMap(([tab, hasAny]) => {
    const open = (): void => {
      closeInspection();
      openScene('log', tab, { model, question, settings, runs, signals: TOKEN_SIGNALS });
    };
    return hasAny ? [[tab, open]] : [];
  });
}
