/** From a figure to its questions, and from a question to the other tabs. */
import { create } from 'zustand';
import { type Run, signalValues } from '../../core/run.ts';
import { emptyStudy, type Result, resultsOf, type Study } from '../../eval/study.ts';
import { methodOf } from '../../methods/table.ts';
import type { Trace } from '../../report/table.ts';
import { replayDrafts, type Threshold } from '../../utd/replay.ts';
import { firingPoint } from '../../utd/threshold.ts';
import type { OpenLog } from '../../worker/jobs/logs.ts';
import { showRuns } from '../runs.ts';
import { changeSettings, MOST_TAU } from '../settings.ts';
import { openTab } from '../view.ts';
import { runJob } from '../worker-client.ts';
import { RECORDED_LOG, useLogs } from './logs.ts';

export interface Inspection extends Omit<Trace, 'study'> {
  path: string;
  title: string;
}

export const useInspection = create<{ inspection?: Inspection }>(() => ({}));

/** Where each log's w and τ sliders stand, by path. */
export const useSliders = create<Record<string, Pick<Threshold, 'window' | 'tau'>>>(() => ({}));

export function slide(path: string, { window, tau }: { window: number; tau: number }): void {
  useSliders.setState({ [path]: { window, tau } });
}

export function inspect(title: string, { study, ...trace }: Trace): void {
  const { shown, studies } = useLogs.getState();
  const path = shown.filter((candidate) => studies[candidate])[study] ?? RECORDED_LOG;
  useInspection.setState({ inspection: { ...trace, path, title } });
}

export function closeInspection(): void {
  useInspection.setState({ inspection: undefined });
}

/** The results that a figure counts: an arm's, a threshold's, or else the drafts'. */
export function inspectedResults(
  study: Study,
  { arm, threshold, questions }: Inspection,
): Map<number, Result> {
  if (arm !== undefined) return study.results.get(arm)!;
  if (threshold) return replayDrafts(study, threshold, questions).results;
  return new Map([...study.drafts].map(([index, { unfired }]) => [index, unfired]));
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
  const firedAt = firingPoint(signalValues(phases[0]!.tokens, settings.signal), settings.window, 0);
  return { ...run, firedAt, settings: { ...settings, method: 'utd', halt: 'end', tau: 0 } };
}

/** Whether a plug-in wrote, gated or graded a run, which Deliberate and Steer then can't show. */
export function needsPlugin({ settings }: Run): boolean {
  const names = { method: settings.method, signal: settings.signal, grader: settings.grading };
  return settings.plugins?.some(({ kind, name }) => names[kind] === name) ?? false;
}

/** Shows a question's logged runs in another tab, with the settings of `picked` or of `threshold`. */
export function openRuns(tab: 'deliberate' | 'steer', runs: Run[], picked: Run, threshold?: Threshold): void {
  const first = threshold ? runs[0]! : picked;
  const others = runs.filter((run) => run !== first && !run.error && !needsPlugin(run));
  showRuns([first.error ? first : asDeliberation(first), ...others.map(asDeliberation)]);
  // The frontier ends at thresholds that no slider can show.
  if (threshold) changeSettings({ ...threshold, tau: Math.min(Math.max(0, threshold.tau), MOST_TAU) });
  closeInspection();
  openTab(tab);
}
