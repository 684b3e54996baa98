import { captionOf, MEASURE_NAMES } from '../report/caption.ts';
import type { DataRow } from '../report/export.ts';
import type { ArmSummary, Summary } from '../report/metrics.ts';
import type { Analysis } from '../report/report.ts';
import { percent } from '../report/table.ts';
import { drawHeatmap, sortedValues } from './heatmap.ts';
import { columnsOf } from './plot.ts';
import { type Figure, figure, type Look, type Mark } from './svg.ts';

/** A cell is marked when at least this share of its answers loop. */
const LOOPING_SHARE = 0.2;

export const HEAT_METRICS = ['score', 'over-reflection', 'tokens'] as const;
export type HeatMetric = (typeof HEAT_METRICS)[number];

export function markOf({ id, compared }: Summary, arm: ArmSummary, found: string): Mark {
  return { label: `${arm.name}: ${found}`, trace: { study: id, arm: arm.name, questions: compared } };
}

export function dataOf({ measure }: Summary, arm: ArmSummary): DataRow {
  const { method, source, layer, alpha } = arm.settings;
  return {
    method,
    ...(method.endsWith('steer') ? { source, layer, alpha } : {}),
    ...columnsOf(measure, arm.score),
    ...columnsOf('reflection', arm.reflection),
    ...columnsOf('over_reflection', arm.overReflection),
    changed: arm.changed?.value,
    tokens: arm.tokens,
    looping: arm.answers.looping.length,
  };
}

/** `arms` are the cells of one source of Δ, from `steeredArms`. */
export function steeringHeatmap(
  analysis: Analysis,
  arms: readonly ArmSummary[],
  metric: HeatMetric,
  look: Look = {},
): Figure | undefined {
  const valueOf = (arm: ArmSummary): number | undefined =>
    metric === 'tokens' ? arm.tokens : arm[metric === 'score' ? 'score' : 'overReflection']?.value;
  if (arms.every((arm) => valueOf(arm) === undefined)) return undefined;
  const { measure, compared, chosenCell } = analysis;
  const { source } = arms[0]!.settings;
  const name = { score: MEASURE_NAMES[measure], 'over-reflection': 'Over-reflection', tokens: 'Tokens' }[
    metric
  ];
  const format = metric === 'tokens' ? (value: number): string => value.toFixed(0) : percent;
  const unit = metric === 'tokens' ? 'per question' : '%';
  const vanilla = analysis.arms.find(({ settings }) => settings.method === 'vanilla');
  const unsteered = vanilla && metric !== 'over-reflection' ? valueOf(vanilla) : undefined;

  return figure(look, (pen) => ({
    id: `steering-${source}-${name.toLowerCase()}`,
    title: `${name} by layer and α, with Δ from ${source}`,
    caption:
      `${name} (${unit}) on all questions${unsteered === undefined ? '' : `; without steering, ${format(unsteered)}`}. ` +
      `A corner marks cells where at least ${100 * LOOPING_SHARE}% of answers loop. ${captionOf(analysis)}`,
    data: arms.map((arm) => dataOf(analysis, arm)),
    ...drawHeatmap(pen, {
      columns: { label: 'Layer', values: sortedValues(arms.map(({ settings }) => settings.layer)) },
      rows: {
        label: 'Strength α',
        values: sortedValues(arms.map(({ settings }) => settings.alpha)).reverse(),
      },
      scale: {
        label: metric === 'tokens' ? 'tokens' : `% ${name.toLowerCase()}`,
        colour: metric === 'score' ? pen.theme.accent : metric === 'tokens' ? pen.theme.good : pen.theme.bad,
        format,
      },
      cells: arms.map((arm) => {
        const [value, loops] = [valueOf(arm), arm.answers.looping.length];
        return {
          ...markOf(analysis, arm, `${value === undefined ? '–' : format(value)} ${unit}, ${loops} looping`),
          column: arm.settings.layer,
          row: arm.settings.alpha,
          value,
          chosen: arm === chosenCell,
          looping: loops >= LOOPING_SHARE * compared.length,
        };
      }),
    }),
  }));
}
