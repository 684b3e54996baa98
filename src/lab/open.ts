/** The one assembly of a lab. Node and the browser differ only in their `Host`. */
import type { Encoder } from '../core/encoder.ts';
import type { Engine } from '../core/engine.ts';
import type { Watch } from '../core/progress.ts';
import type { Question } from '../core/question.ts';
import { type LoadedEncoder, toxicityScorer } from '../gpu/bert/load.ts';
import type { CodeRunner } from '../grading/code/runner.ts';
import type { Judge } from '../grading/grade-text.ts';
import type { Lab } from '../methods/lab.ts';
import type { Plugins } from '../methods/plugins.ts';
import type { ControlVector } from '../steering/control-vector.ts';
import type { TriggerFile } from '../steering/trigger/file.ts';
import { type Trigger, triggerOf } from '../steering/trigger/trigger.ts';
import type { Calibrations } from '../utd/calibration-store.ts';
import type { Probe } from '../utd/probe.ts';

/** A `Watch` that also takes what the user should be told. Only the command line and the page show any of it. */
export interface Monitor extends Watch {
  onNote?: (note: string) => void;
}

/** What one job needs beside the model. */
export interface LabSpec {
  vector?: ControlVector;
  probe?: Probe;
  /** The trigger's place, as the host understands it. Null asks for none, not even the model's starter. */
  trigger?: string | null;
  /** Where the trigger's encoder is, if not where its card says. */
  encoder?: string;
  /** Those that will be graded. Their kinds decide which graders load. */
  questions?: readonly Question[];
}

/** Where a lab's parts come from. A host keeps the models that it has loaded, so each job opens a lab of its own. */
export interface Host {
  engine(monitor: Monitor): Promise<Engine>;
  calibrations: Calibrations;
  plugins?: Plugins;
  /** The encoder is opened at the trigger's first prediction. */
  trigger(
    place: string,
    monitor: Monitor,
    encoder?: string,
  ): Promise<{ file: TriggerFile; openEncoder(): Promise<Encoder> }>;
  /** The place of the trigger that a model gets unasked, if any. */
  starter?(model: string): string | undefined;
  judge?(monitor: Monitor): Promise<Judge | undefined>;
  /** Throws where running code is not allowed. */
  codeRunner(): CodeRunner | undefined;
  classifier(monitor: Monitor): Promise<LoadedEncoder>;
}

async function triggerAt(host: Host, place: string, spec: LabSpec, monitor: Monitor): Promise<Trigger> {
  const { file, openEncoder } = await host.trigger(place, monitor, spec.encoder);
  return triggerOf(file, openEncoder, monitor.onNote);
}

/** The trigger that `spec` names, or else the starter of `model`, unless a vector stands in for it. */
export async function openTrigger(
  host: Host,
  spec: LabSpec,
  model: string,
  monitor: Monitor = {},
): Promise<Trigger | undefined> {
  const place = spec.trigger === undefined && !spec.vector ? host.starter?.(model) : spec.trigger;
  return place == null ? undefined : triggerAt(host, place, spec, monitor);
}

const hasKind = (questions: readonly Question[], kind: Question['kind']): boolean =>
  questions.some((question) => question.kind === kind);

/** What grades replies to these questions, besides the rules. */
export async function openGraders(
  host: Host,
  questions: readonly Question[],
  monitor: Monitor,
): Promise<Pick<Lab, 'judge' | 'runCode' | 'toxicity'>> {
  return {
    judge: await host.judge?.(monitor),
    runCode: hasKind(questions, 'code') ? host.codeRunner() : undefined,
    toxicity: hasKind(questions, 'continuation') ? toxicityScorer(await host.classifier(monitor)) : undefined,
  };
}

export async function openLab(host: Host, spec: LabSpec = {}, monitor: Monitor = {}): Promise<Lab> {
  const { vector, probe, questions = [] } = spec;
  // A refusal to run code, or a damaged trigger, must not wait for the model's download.
  if (hasKind(questions, 'code')) host.codeRunner();
  const named = spec.trigger == null ? undefined : await triggerAt(host, spec.trigger, spec, monitor);
  const engine = await host.engine(monitor);
  const trigger = named ?? (await openTrigger(host, spec, engine.info.name, monitor));
  const graders = await openGraders(host, questions, monitor);
  return {
    engine,
    calibrations: host.calibrations,
    plugins: host.plugins,
    vector,
    probe,
    trigger,
    ...graders,
  };
}

/** Loads once for each key. A load that failed or was cancelled is not the next caller's failure. */
export function loadOnce<T>(
  loaded: Map<string, Promise<T>>,
  key: string,
  load: () => Promise<T>,
): Promise<T> {
  const loading = loaded.get(key)?.catch(load) ?? load();
  loaded.set(key, loading);
  return loading;
}
