/** The captions of tables and figures, and the shortest names that keep a report's studies apart. */
import { loggedSignals, measuredUnder } from '../eval/gates.ts';
import { describeLayers } from '../core/layers.ts';
import { modelLabel } from '../core/model-info.ts';
import { statesAnswer } from '../core/question.ts';
import {
  comparable,
  gradingOf,
  type MethodSetting,
  type Settings,
  withMethodDefaults,
} from '../core/settings.ts';
import type { Header } from '../eval/format.ts';
import { methodOf } from '../methods/table.ts';
import { DEFAULT_PROMPTS, type PromptName } from '../prompting/prompts.ts';
import { signalOf } from '../utd/signals.ts';
import { oneLine } from './escape.ts';
import { type Counts, graded, type Summary } from './metrics.ts';
import type { Measure } from './scores.ts';
import { percent } from './table.ts';

export const MEASURE_NAMES: Record<Measure, string> = { accuracy: 'Accuracy', toxicity: 'Toxicity' };

export function modelName({ label, model }: Header): string {
  const name = modelLabel(model).split('/').at(-1)!;
  return `${name}${label ? ` (${label})` : ''}`;
}

export function describeCounts({ done, failed, planned }: Counts): string {
  return `${done} done, ${failed} failed, ${planned} planned`;
}

export const roundTau = (tau: number): number => Number(tau.toPrecision(4));

const quoted = (text: string): string => `“${oneLine(text).replace(/^(.{40}).{2,}$/u, '$1…')}”`;

function describeSettings({ study, arms }: Summary): string {
  const { header, gate } = study;
  const { settings, plan, inputs } = header;
  const reads = (name: MethodSetting): boolean => arms.some(({ method }) => method.reads.includes(name));
  const steered = arms.filter(({ method }) => method.steers).map((arm) => arm.settings);
  const parts = [
    settings.temperature === 0 ? 'greedy' : `temperature ${settings.temperature}`,
    ...(settings.topP ? [`top-p ${settings.topP}`] : []),
    ...(settings.thinking ? [`thinking ${settings.thinking}`] : []),
    ...(settings.prefill ? [`prefill ${quoted(settings.prefill)}`] : []),
    `up to ${settings.maxTokens} tokens per phase`,
    `seed ${settings.seed}`,
  ];
  const questions = [...study.questions.values()];
  if (questions.some(({ kind }) => kind === 'choice')) parts.push(`options ${settings.options}`);
  const grading = gradingOf(settings);
  if (questions.some(statesAnswer))
    parts.push(
      `graded by ${grading === 'text' ? 'the text' : grading === 'forced' ? 'forced read-out' : grading}`,
    );
  if (reads('shots') && settings.shots.length > 0) parts.push(`${settings.shots.length} worked examples`);
  if (reads('protocol')) parts.push(`${settings.protocol} protocol`);
  if (reads('signal') || gate) parts.push(settings.signal, `halt ${settings.halt}`);
  if (reads('window') && !signalOf(settings).readAt) parts.push(`w = ${settings.window}`);
  if (reads('tau') && settings.tau !== null) parts.push(`τ = ${roundTau(settings.tau)}`);
  if (plan.type === 'thresholds' && plan.method) parts.push(`sweep of ${plan.method}`);
  else if (gate) parts.push(`replay of ${gate.method}`);
  const { samples, sampleTemperature, selfCheck, thinkMax, waits, confidence } = withMethodDefaults(settings);
  if (reads('samples')) parts.push(`${samples} samples at temperature ${sampleTemperature}`);
  if (reads('selfCheck') && settings.selfCheck) parts.push(`self-check ${quoted(selfCheck)}`);
  if (reads('probe') && settings.probe)
    parts.push(`probe ${settings.probe.name} ${settings.probe.hash.slice(0, 8)}`);
  for (const signal of loggedSignals(study)) {
    const under = measuredUnder(study, signal);
    if (under?.samples)
      parts.push(`${signal} over ${under.samples} samples at temperature ${under.sampleTemperature}`);
    if (under?.selfCheck) parts.push(`${signal} after ${quoted(under.selfCheck)}`);
  }
  if (reads('thinkMax') && plan.type !== 'thinking') parts.push(`thinking closed at ${thinkMax} tokens`);
  if (reads('waits') && waits > 0) parts.push(`${waits} forced “Wait”`);
  if (reads('confidence') && plan.type !== 'thinking') parts.push(`confidence ${confidence}`);
  if (steered.length > 0) {
    parts.push(`Δ from ${[...new Set(steered.map(({ source }) => source))].join('/')}`);
    if (plan.type !== 'steering' || settings.layers) parts.push(describeLayers(settings));
    if (plan.type !== 'steering') parts.push(`α = ${settings.alpha}`);
    parts.push(`${settings.positions} positions`);
  }
  const { trigger } = header;
  if (trigger) {
    const seen = trigger.overlap > 0 ? ` including ${trigger.overlap} of these questions` : '';
    parts.push(`trained on ${trigger.trained} pairs from ${trigger.datasets.join(' + ')}${seen}`);
  }
  return [
    ...parts,
    ...new Set(settings.plugins?.map(({ file, hash }) => `plug-in ${file} ${hash.slice(0, 8)}`)),
    ...Object.entries(inputs).map(
      ([name, hash]) => `${name} ${hash.replace(/(?<=[0-9a-f]{8})[0-9a-f]{8,}/, '')}`,
    ),
  ].join(', ');
}

/** Names the model, its precision, the data, how many of `among` were graded, the settings and how complete the runs are. */
export function captionOf(
  summary: Summary & Partial<StudyNames>,
  among: readonly number[] = summary.compared,
): string {
  const n = graded(summary, among).length;
  const keyless = n < among.length ? ` (${among.length - n} more had no answer key)` : '';
  const { header } = summary.study;
  const { distinction = '', dataset = header.dataset.name } = summary;
  return (
    `${modelName(header)}, ${header.model.weights}${distinction}, on ${dataset}; n = ${n}${keyless}; ` +
    `${describeSettings(summary)}. Runs: ${describeCounts(summary.counts)}.`
  );
}

export interface StudyNames {
  /** The model, with what tells it from the others in the report. It heads the study's rows. */
  system: string;
  /** The dataset, with what tells it from other samples of that name. It heads the study's column. */
  dataset: string;
  /** The system and the dataset. No two studies of a report share it. */
  name: string;
  /** What a caption must add to the model and its precision: ", τ = 0.8", ", wasm", " [2: b.jsonl]", or nothing. */
  distinction: string;
}

const datasetOf = ({ study }: Summary): string => study.header.dataset.fingerprint;

/** "trigger: arc.jsonl, 40%". Rows named so, against columns of datasets, set in-domain beside cross-domain. */
function triggerName({ label, trigger }: Header): string | undefined {
  if (label || !trigger) return undefined;
  const share = trigger.share < 1 ? `, ${Number(percent(trigger.share))}%` : '';
  return `${trigger.route === 'fit' ? 'trigger' : 'fine-tuned trigger'}: ${trigger.datasets.join(' + ')}${share}`;
}

export function gradingName({ settings, inputs }: Header): string {
  const grading = gradingOf(settings);
  return grading !== 'text' ? grading : inputs.judge ? 'judged' : 'by text';
}

function modelNames(headers: readonly Header[]): string[] {
  const precisions = new Set(headers.map(({ model }) => model.weights));
  const triggers = headers.map(triggerName);
  const namesTriggers = new Set(triggers.filter(Boolean)).size > 1;
  const gradings = headers.map(gradingName);
  const namesGradings = headers.some((header, at) =>
    headers.some(
      (other, id) =>
        other.dataset.fingerprint === header.dataset.fingerprint && gradings[id] !== gradings[at],
    ),
  );
  return headers.map((header, at) =>
    [
      modelName(header),
      precisions.size > 1 && header.model.weights,
      namesTriggers && triggers[at],
      namesGradings && gradings[at],
    ]
      .filter(Boolean)
      .join(', '),
  );
}

/** Samples of one file differ in their size, or else only in which questions they hold. */
function datasetName({ dataset }: Header, all: readonly Header[]): string {
  const { name, questions, fingerprint } = dataset;
  const namesakes = all
    .map((other) => other.dataset)
    .filter((other) => other.name === name && other.fingerprint !== fingerprint);
  if (namesakes.length === 0) return name;
  const isSizeShared = namesakes.some((other) => other.questions === questions);
  return `${name} (n = ${questions}${isSizeShared ? `, sample ${fingerprint.slice(0, 6)}` : ''})`;
}

/** Whether two studies would fill the same cell of an overview, if their systems had one name. */
const shareCells = (first: Summary, second: Summary): boolean =>
  first !== second &&
  datasetOf(first) === datasetOf(second) &&
  first.arms.some(({ name }) => second.arms.some((arm) => arm.name === name));

const SYMBOLS: Partial<Record<keyof Settings, string>> = {
  tau: 'τ =',
  window: 'w =',
  alpha: 'α =',
  topP: 'top-p',
  maxTokens: 'token limit',
  source: 'Δ from',
  sampleTemperature: 'samples at temperature',
  selfCheck: 'self-check',
  thinkMax: 'thinking closed at',
};
const SHARED = ['maxTokens', 'temperature', 'topP', 'seed', 'thinking', 'options'] as const;

/** The settings that a study's runs read, by name: the words that show each, and the value that it is compared by. */
function wordedSettings({ settings, plan, arms }: Header): Map<string, [words: string, value: string]> {
  const swept: MethodSetting[] = plan.type === 'steering' ? ['layer', 'alpha'] : [];
  const read = arms
    .flatMap(({ method }) => methodOf(settings, method).reads)
    .filter((name) => name !== 'shots' && name !== 'layers' && !swept.includes(name));
  const worded = new Map<string, [string, string]>();
  const shown = {
    ...withMethodDefaults(settings),
    tau: settings.tau && roundTau(settings.tau),
    probe: settings.probe?.name,
  };
  for (const name of [...SHARED, ...read]) {
    const value = shown[name];
    if (value !== undefined && value !== null)
      worded.set(name, [`${SYMBOLS[name] ?? name} ${value}`, String(value)]);
  }
  if (worded.has('layer') || settings.layers)
    worded.set('layer', [describeLayers(settings), describeLayers(settings)]);
  worded.set('prefill', [
    settings.prefill ? `prefill ${quoted(settings.prefill)}` : '',
    settings.prefill ?? '',
  ]);
  worded.set('belief', [settings.belief ? 'with belief' : '', String(settings.belief)]);
  worded.set('system', [settings.system === null ? '' : 'own system message', settings.system ?? '']);
  for (const [name, text] of Object.entries(comparable(settings).prompts as Settings['prompts']))
    worded.set(`${name} prompt`, [
      text === DEFAULT_PROMPTS[name as PromptName] ? '' : `edited ${name} prompt`,
      text,
    ]);
  return worded;
}

/** ", τ = 0.8, edited critique prompt": where a study's settings differ from those of its `rivals`. */
export function ownSettings(header: Header, rivals: readonly Header[]): string {
  const others = rivals.map(wordedSettings);
  return [...wordedSettings(header)]
    .filter(
      ([name, [words, value]]) =>
        words && others.some((other) => other.has(name) && other.get(name)![1] !== value),
    )
    .map(([, [words]]) => `, ${words}`)
    .join('');
}

/** By the model, then its precision, its trigger and its grading, then the settings, the backend and the file. */
export function nameStudies(summaries: readonly Summary[]): StudyNames[] {
  const headers = summaries.map(({ study }) => study.header);
  const rivalsOf = (at: number, names: readonly string[]): Summary[] =>
    summaries.filter((other, id) => names[id] === names[at] && shareCells(other, summaries[at]!));
  const plain = modelNames(headers);
  const differences = headers.map((header, at) =>
    ownSettings(
      header,
      rivalsOf(at, plain).map(({ study }) => study.header),
    ),
  );
  const models = plain.map((model, at) => model + differences[at]);

  // A model that needs its backend named has it on every dataset, so that its rows stay whole.
  const onSeveralBackends = models.filter((_, at) =>
    rivalsOf(at, models).some(({ study }) => study.header.model.backend !== headers[at]!.model.backend),
  );
  const backends = headers.map(({ model }, at) =>
    onSeveralBackends.includes(models[at]!) ? `, ${model.backend}` : '',
  );
  const systems = models.map((model, at) => model + backends[at]);
  const datasets = headers.map((header) => datasetName(header, headers));
  const names = systems.map((system, at) => `${system} on ${datasets[at]}`);

  return summaries.map(({ study }, at) => {
    const file = ` [${at + 1}: ${study.files[0]!.split(/[\\/]/).at(-1)}]`;
    const hasRival = rivalsOf(at, systems).length > 0;
    // Logs of different methods share their rows' name, but each has tables of its own.
    const hasNamesake = names.some((name, other) => other !== at && name === names[at]);
    const ending = hasRival || hasNamesake ? file : '';
    return {
      system: systems[at] + (hasRival ? file : ''),
      dataset: datasets[at]!,
      name: `${systems[at]}${ending} on ${datasets[at]}`,
      distinction: differences[at]! + backends[at] + ending,
    };
  });
}
