import { create } from 'zustand';
import { fingerprint } from '../core/hash.ts';
import type { ModelInfo } from '../core/model-info.ts';
import type { Question } from '../core/question.ts';
import type { Run } from '../core/run.ts';
import { type Settings, sharedSettings } from '../core/settings.ts';
import type { SteeringInputs } from '../worker/host.ts';
import { runReceiver } from '../worker/run-stream.ts';
import type { Roles } from '../methods/method.ts';
import { methodOf } from '../methods/table.ts';
import { useModel } from './model.ts';
import { pickQuestion, useQuestion } from './question.ts';
import { showSettings, useSettings } from './settings.ts';
import { carriedSteering } from './share/received.ts';
import { jobError, runJob } from './worker-client.ts';

/** What all the runs on screen have in common. */
export interface Origin {
  model: ModelInfo;
  question: Question;
  /** Only `sharedSettings` of these count. */
  settings: Settings;
  /** Made elsewhere, or earlier, and not by the model in this page. */
  recorded: boolean;
  /** The signals that were kept, where the runs come from a link or a case. */
  signals?: readonly string[];
}

/** Where a run streams to. Several run at once, and one method may run in several. */
export type Slot =
  'critiqued' | 'steeredIfUnsure' | 'baseline' | 'waits' | 'steered' | 'rival' | 'grid' | 'case';

interface RunsState {
  origin?: Origin;
  /** Finished runs, of every tab. The sliders look among them before any asks the model. */
  runs: Run[];
  /** Each slot's run that is under way, was stopped, or failed. */
  partial: Partial<Record<Slot, Run>>;
}

export const useRuns = create<RunsState>(() => ({ runs: [], partial: {} }));

/** The first run whose method has this role. */
export function runWith(runs: Run[], role: keyof Roles): Run | undefined {
  return runs.find(({ settings }) => methodOf(settings)[role]);
}

/** Puts runs of one question on screen, with the settings of the first. They need no model. */
export function showRuns(runs: [Run, ...Run[]]): void {
  const { model, question, settings } = runs[0];
  pickQuestion(question);
  showSettings(settings, model);
  useRuns.setState({ origin: { model, question, settings, recorded: true }, runs, partial: {} });
}

/** What the user has changed since the runs on screen were made. */
export function changeSince(
  origin: Origin,
  now: { question: Question; shared: string; model?: ModelInfo },
): 'question' | 'settings' | 'model' | undefined {
  if (fingerprint(origin.question) !== fingerprint(now.question)) return 'question';
  if (sharedSettings(origin.settings) !== now.shared) return 'settings';
  return now.model && !origin.recorded && fingerprint(origin.model) !== fingerprint(now.model)
    ? 'model'
    : undefined;
}

/** Whether a new run would join those on screen, instead of replacing them. */
export function isCurrent(): boolean {
  const { origin } = useRuns.getState();
  const model = useModel.getState().info;
  const now = { question: useQuestion.getState(), shared: sharedSettings(useSettings.getState()), model };
  return model !== undefined && origin?.recorded === false && changeSince(origin, now) === undefined;
}

/** Runs one method on the page's question and settings, and shows it as it streams. */
export async function ask(
  method: string,
  slot: Slot,
  signal: AbortSignal,
  { change, ...extras }: SteeringInputs & { change?: Partial<Settings> } = {},
): Promise<void> {
  const model = useModel.getState().info;
  if (!model) return;
  const question = useQuestion.getState();
  const settings = { ...useSettings.getState(), ...change, method };
  if (!isCurrent())
    useRuns.setState({ origin: { model, question, settings, recorded: false }, runs: [], partial: {} });

  const { origin } = useRuns.getState();
  const replaced = new AbortController();
  const unsubscribe = useRuns.subscribe((state) => state.origin !== origin && replaced.abort());
  const showPartial = (run?: Run): void =>
    useRuns.setState(({ partial }) => ({ partial: { ...partial, [slot]: run } }));
  showPartial();
  try {
    const { take, filled } = runReceiver(showPartial);
    const watch = { signal: AbortSignal.any([signal, replaced.signal]), onUpdate: take };
    const carried = carriedSteering(settings, model);
    const run = filled(
      await runJob('ask', { question, settings, ...(carried ? { carried } : extras) }, watch),
    );
    if (run.error) {
      showPartial(run);
      throw jobError(run.error);
    }
    useRuns.setState(({ runs, partial }) => ({
      runs: [...runs, run],
      partial: { ...partial, [slot]: undefined },
    }));
  } finally {
    unsubscribe();
  }
}
