/** How thinking and accuracy respond to α: a reflection direction beside its controls. */
import { groups, sum } from 'd3-array';
import { describeLayers } from '../core/layers.ts';
import type { Thinking } from '../core/run.ts';
import { MEASURE_NAMES } from './caption.ts';
import { type ArmSummary, steeredArms, type Summary } from './metrics.ts';
import type { Estimate } from './stats/estimate.ts';
import { pairedBootstrap, relativeChange } from './stats/paired.ts';
import {
  countCell,
  differenceCell,
  estimateCell,
  noAnswerCell,
  numberCell,
  type Row,
  signed,
  type TableBody,
} from './table.ts';

/** One arm's means per run. An unsteered arm stands at α = 0. */
export interface Dose {
  arm: ArmSummary;
  alpha: number;
  markers?: Estimate;
  length?: Estimate;
  score?: Estimate;
}

export interface DoseResponse {
  unsteered?: Dose;
  /** The steered arms at one layer, or one set of layers: for each source of Δ, in rising α. */
  layers: { layer: number; name: string; curves: Dose[][] }[];
}

function perQuestion(
  { compared }: Summary,
  arm: ArmSummary,
  count: (thinking: Thinking) => number,
): number[] {
  return compared.map((index) => sum(arm.results.get(index)!.thinking ?? [], count));
}

const lengthOf = ({ tokens }: Thinking): number => tokens;
const markersOf = ({ markers = {} }: { markers?: Record<string, number> }): number =>
  sum(Object.values(markers));

/** The table and each figure ask for the same bootstraps. */
const known = new WeakMap<ArmSummary, Dose>();

function doseOf(summary: Summary, arm: ArmSummary): Dose {
  if (!known.has(arm))
    known.set(arm, {
      arm,
      alpha: arm.method.steers ? arm.settings.alpha : 0,
      markers: pairedBootstrap(perQuestion(summary, arm, markersOf)),
      length: pairedBootstrap(perQuestion(summary, arm, lengthOf)),
      score: arm.score,
    });
  return known.get(arm)!;
}

/** Has no layers unless the study steers a model that thinks. */
export function doseResponse(summary: Summary): DoseResponse {
  const steered = steeredArms(summary).flat();
  if (!steered.some((arm) => perQuestion(summary, arm, lengthOf).some(Boolean))) return { layers: [] };
  const baseline =
    summary.arms.find(({ method }) => method.baseline) ??
    steered.find(({ settings }) => settings.alpha === 0);
  return {
    unsteered: baseline && doseOf(summary, baseline),
    layers: groups(steered, ({ settings }) => settings.layer).map(([layer, arms]) => ({
      layer,
      name: describeLayers(arms[0]!.settings),
      curves: groups(arms, ({ settings }) => `${settings.method} ${settings.source}`).map(([, same]) =>
        same.map((arm) => doseOf(summary, arm)).sort((a, b) => a.alpha - b.alpha),
      ),
    })),
  };
}

/** The change of the mean length, as a share of the unsteered one, with its paired interval. */
function lengthChange(summary: Summary, { arm }: Dose, unsteered?: Dose): Estimate | undefined {
  if (!unsteered || arm === unsteered.arm) return undefined;
  return relativeChange(perQuestion(summary, arm, lengthOf), perQuestion(summary, unsteered.arm, lengthOf));
}

export function doseTable(summary: Summary): TableBody {
  const { unsteered, layers } = doseResponse(summary);
  function row(dose: Dose): Row {
    const { arm, alpha, markers, length } = dose;
    const { method, source } = arm.settings;
    const subject = { study: summary.id, arm: arm.name };
    const steering = [
      arm.method.replacesFirst ? source : `${source} (${method})`,
      describeLayers(arm.settings).replace(/^\w+ /, ''),
    ];
    return {
      labels: [...(arm.method.steers ? steering : ['none', '–']), signed(String(alpha))],
      cells: [
        estimateCell(markers, subject, (value) => value.toFixed(2)),
        numberCell(length?.value ? (1000 * markers!.value) / length.value : undefined, 1),
        estimateCell(length, subject, (value) => value.toFixed(0)),
        differenceCell(lengthChange(summary, dose, unsteered)),
        estimateCell(arm.score, subject),
        noAnswerCell(arm.noAnswer, subject),
        countCell(arm.answers.cutOff, subject),
      ],
    };
  }
  const doses = new Set([
    ...(unsteered ? [unsteered] : []),
    ...layers.flatMap(({ curves }) => curves.flat()),
  ]);
  return {
    id: 'dose',
    title: 'Thinking against α',
    labels: ['Δ from', 'Layer', 'α'],
    columns: [
      'Markers',
      'Per 1,000 tokens',
      'Thinking tokens',
      'Change %',
      `${MEASURE_NAMES[summary.measure]} %`,
      'No answer',
      'Cut off',
    ],
    rows: [...doses].map(row),
    notes: [
      'Markers are “Wait”, “Actually” and “Alternatively” in the thinking. They and the tokens are means per run, with 95% bootstrap intervals.',
      'The change in length is paired with the unsteered runs. A run that is cut off would have been longer.',
      'An effect belongs to the direction only as far as a random one of the same length lacks it.',
    ],
  };
}
