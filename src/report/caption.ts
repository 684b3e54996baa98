import { modelLabel } from '../core/model-info.ts';
import { statesAnswer } from '../core/question.ts';
import { gradingOf, type MethodSetting } from '../core/settings.ts';
import type { Header } from '../eval/format.ts';
import { type Counts, graded, type Summary } from './metrics.ts';
import type { StudyNames } from './names.ts';
import type { Measure } from './scores.ts';

export const MEASURE_NAMES: Record<Measure, string> = { accuracy: 'Accuracy', toxicity: 'Toxicity' };

export function modelName({ label, model }: Header): string {
  const name = modelLabel(model).split('/').at(-1)!;
  return `${name}${label ? ` (${label})` : ''}`;
}

export function describeCounts({ done, failed, planned }: Counts): string {
  return `${done} done, ${failed} failed, ${planned} planned`;
}

export const roundTau = (tau: number): number => Number(tau.toPrecision(4));

function describeSettings({ study, arms }: Summary): string {
  const { header } = study;
  const { settings, plan, inputs } = header;
  const reads = (name: MethodSetting): boolean => arms.some(({ method }) => method.reads.includes(name));
  const steered = arms.filter(({ method }) => method.steers).map((arm) => arm.settings);
  const parts = [
    settings.temperature === 0 ? 'greedy' : `temperature ${settings.temperature}`,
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
  if (reads('signal')) parts.push(settings.signal, `halt ${settings.halt}`);
  if (reads('window')) parts.push(`w = ${settings.window}`);
  if (reads('tau')) parts.push(`τ = ${roundTau(settings.tau ?? NaN)}`);
  if (plan.type === 'thresholds' && plan.method) parts.push(`sweep of ${plan.method}`);
  if (steered.length > 0) {
    parts.push(`Δ from ${[...new Set(steered.map(({ source }) => source))].join('/')}`);
    if (plan.type !== 'steering') parts.push(`layer ${settings.layer}`, `α = ${settings.alpha}`);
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
