/** What a benchmark found, and how it reads. */
import { median } from 'd3-array';
import { type ModelInfo, modelLabel } from '../core/model-info.ts';
import { formatBytes } from '../core/progress.ts';

const UNITS = {
  'tokens/s': (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} tokens/s`,
  seconds: (value: number) => `${value.toFixed(2)} s`,
  ratio: (value: number, digits = 2) => `${value.toFixed(digits)}×`,
  share: (value: number) => `${(100 * value).toFixed(0)}%`,
  bytes: formatBytes,
  'bytes/s': (value: number) => `${formatBytes(value)}/s`,
  nats: (value: number) => `${value.toPrecision(2)} nats`,
};

export interface Figure {
  /** A stable key, for programs. */
  name: string;
  label: string;
  unit: keyof typeof UNITS;
  /** The median of `samples`, which has one entry for each round. */
  value: number;
  samples: number[];
  target?: { atMost: number; met: boolean };
  note?: string;
}

export interface BenchReport {
  machine: string;
  model: ModelInfo;
  rounds: number;
  figures: Figure[];
  /** Workloads that this model or backend can't run. */
  skipped: { name: string; reason: string }[];
}

export function figure(
  name: string,
  label: string,
  unit: Figure['unit'],
  samples: number[],
  { atMost, note }: { atMost?: number; note?: string } = {},
): Figure {
  const value = median(samples)!;
  const target = atMost === undefined ? undefined : { atMost, met: value <= atMost };
  return { name, label, unit, value, samples, target, note };
}

/** Round by round, so that a machine's slow spell reaches both sides. */
export function ratios(above: number[], below: number[]): number[] {
  return above.map((value, round) => value / below[round]!);
}

/** A ratio that misses its target gets the digits that show it. */
export function valueText({ unit, value, target }: Pick<Figure, 'unit' | 'value' | 'target'>): string {
  if (unit !== 'ratio' || !target || target.met) return UNITS[unit](value);
  let digits = 2;
  while (Number(value.toFixed(digits)) <= target.atMost) digits++;
  return UNITS.ratio(value, digits);
}

export function targetText({ unit, target }: Figure): string {
  return target ? `≤${UNITS[unit](target.atMost)}: ${target.met ? 'met' : 'missed'}` : '';
}

export function setUpLines({ machine, model }: Pick<BenchReport, 'machine' | 'model'>): string[] {
  return [`${modelLabel(model)}, ${model.weights}, on ${model.backend} (${model.device})`, machine];
}

export function noteLines({ rounds, figures, skipped }: BenchReport): string[] {
  return [
    rounds === 1
      ? 'One round, after a warm-up.'
      : `Medians of ${rounds} alternating rounds, after a warm-up.`,
    ...figures.flatMap(({ note }) => note ?? []),
    ...skipped.map(({ name, reason }) => `Not run: ${name}, as ${reason}.`),
  ];
}

export function reportText(report: BenchReport): string {
  const rows = report.figures.map((each) => [each.label, valueText(each), targetText(each)] as const);
  const width = (column: 0 | 1): number => Math.max(...rows.map((row) => row[column].length));
  const table = rows.map(([label, value, target]) =>
    `${label.padEnd(width(0))}  ${value.padStart(width(1))}  ${target}`.trimEnd(),
  );
  return [setUpLines(report), table, noteLines(report)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
