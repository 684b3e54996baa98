import { max, sum } from 'd3-array';
import { listLayers } from '../../core/layers.ts';
import { sortedValues } from '../../core/values.ts';
import { captionOf, MEASURE_NAMES } from '../caption.ts';
import { type ArmSummary, steeredArms, type Summary } from '../metrics.ts';
import type { Analysis } from '../report.ts';
import { percent } from '../table.ts';
import type { DataRow } from '../table-files.ts';
import { drawHeatmap } from './heatmap.ts';
import { columnsOf, describeNoAnswer } from './plot.ts';
import { figure, type Figure, type Look, type Mark, MIDDLE, type Pen, tag, text } from './svg.ts';

/** A cell is marked when at least this share of its answers loop. */
const LOOPING_SHARE = 0.2;
const LOOPING_NOTE = `A corner marks cells where at least ${100 * LOOPING_SHARE}% of answers loop.`;

export const HEAT_METRICS = ['score', 'over-reflection', 'tokens'] as const;
export type HeatMetric = (typeof HEAT_METRICS)[number];

export function markOf({ id, compared }: Summary, arm: ArmSummary, found: string): Mark {
  return { label: `${arm.name}: ${found}`, trace: { study: id, arm: arm.name, questions: compared } };
}

export function dataOf({ measure }: Summary, arm: ArmSummary): DataRow {
  const { method, source, layer, layers, alpha } = arm.settings;
  return {
    method,
    ...(arm.method.steers ? { source, ...(layers ? { layers: layers.join() } : { layer }), alpha } : {}),
    ...columnsOf(measure, arm.score),
    ...columnsOf('reflection', arm.reflection),
    ...columnsOf('over_reflection', arm.overReflection),
    changed: arm.changed?.value,
    tokens: arm.tokens,
    looping: arm.answers.looping.length,
    no_answer: arm.noAnswer?.count,
    fixed_gave_none: arm.reflection?.gaveNone.length,
    broken_gave_none: arm.overReflection?.gaveNone.length,
  };
}

function valueOf(arm: ArmSummary, metric: HeatMetric): number | undefined {
  return metric === 'tokens' ? arm.tokens : arm[metric === 'score' ? 'score' : 'overReflection']?.value;
}

/** How much of a cell's figure comes from replies without an answer. */
function unansweredIn({ noAnswer, overReflection }: ArmSummary, metric: HeatMetric): string | undefined {
  const count = { score: noAnswer?.count, 'over-reflection': overReflection?.gaveNone.length, tokens: 0 }[
    metric
  ];
  return count ? `${count} gave none` : undefined;
}

function wordingOf(
  { measure }: Summary,
  metric: HeatMetric,
): { name: string; unit: string; format(value: number): string } {
  if (metric === 'tokens')
    return { name: 'Tokens', unit: 'per question', format: (value) => value.toFixed(0) };
  return {
    name: metric === 'score' ? MEASURE_NAMES[measure] : 'Over-reflection',
    unit: '%',
    format: percent,
  };
}

function drawSteering(
  pen: Pen,
  analysis: Analysis,
  arms: readonly ArmSummary[],
  metric: HeatMetric,
): ReturnType<typeof drawHeatmap> {
  const { name, unit, format } = wordingOf(analysis, metric);
  const together = arms[0]!.settings.layers;
  return drawHeatmap(pen, {
    columns: {
      label: together ? `Layers ${listLayers(together)}, by the lowest` : 'Layer',
      values: sortedValues(arms.map(({ settings }) => settings.layer)),
    },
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
      const [value, loops] = [valueOf(arm, metric), arm.answers.looping.length];
      return {
        ...markOf(
          analysis,
          arm,
          `${value === undefined ? '–' : format(value)} ${unit}${describeNoAnswer(arm.noAnswer)}, ${loops} looping`,
        ),
        column: arm.settings.layer,
        row: arm.settings.alpha,
        value,
        detail: unansweredIn(arm, metric),
        chosen: arm === analysis.chosenCell,
        looping: loops >= LOOPING_SHARE * analysis.compared.length,
      };
    }),
  });
}

/** `arms` are the cells of one source of Δ, from `steeredArms`. */
export function steeringHeatmap(
  analysis: Analysis,
  arms: readonly ArmSummary[],
  metric: HeatMetric,
  look: Look,
): Figure | undefined {
  if (arms.every((arm) => valueOf(arm, metric) === undefined)) return undefined;
  const { source } = arms[0]!.settings;
  const { name, unit, format } = wordingOf(analysis, metric);
  const vanilla = analysis.arms.find(({ method }) => method.baseline);
  const unsteered = vanilla && metric !== 'over-reflection' ? valueOf(vanilla, metric) : undefined;

  return figure(look, (pen) => ({
    id: `steering-${source}-${name.toLowerCase()}`,
    title: `${name} by layer and α, with Δ from ${source}`,
    caption:
      `${name} (${unit}) on all questions${unsteered === undefined ? '' : `; without steering, ${format(unsteered)}`}. ` +
      `${LOOPING_NOTE} ${captionOf(analysis)}`,
    data: arms.map((arm) => dataOf(analysis, arm)),
    ...drawSteering(pen, analysis, arms, metric),
  }));
}

const HEADING = 38;

/** The score heatmaps of several layer × α sweeps in a row, each for its first source of Δ. */
export function sideBySideHeatmaps(studies: readonly Analysis[], look: Look): Figure | undefined {
  const grids = studies.flatMap((analysis) => {
    const [arms] = analysis.study.header.plan.type === 'steering' ? steeredArms(analysis) : [];
    return arms?.some(({ score }) => score) ? [{ analysis, arms }] : [];
  });
  if (grids.length < 2) return undefined;
  const systems = new Set(grids.map(({ analysis }) => analysis.system));

  return figure(look, (pen) => {
    const panels = grids.map(({ analysis, arms }) => drawSteering(pen, analysis, arms, 'score'));
    const body = panels.map(({ body: shapes, width }, at) => {
      const { dataset, system, arms } = grids[at]!.analysis;
      const unsteered = arms.find(({ method }) => method.baseline)?.score;
      const details = [
        systems.size > 1 && system,
        unsteered && `without steering, ${percent(unsteered.value)}`,
      ];
      return tag(
        'g',
        { transform: `translate(${sum(panels.slice(0, at), (panel) => panel.width)} ${HEADING})` },
        text(width / 2, -20, dataset, { ...MIDDLE, 'font-weight': 'bold' }),
        text(width / 2, -4, details.filter(Boolean).join('; '), {
          ...MIDDLE,
          'font-size': 10,
          fill: pen.theme.faint,
        }),
        ...shapes,
      );
    });
    return {
      id: 'steering-side-by-side',
      title: 'Scores by layer and α',
      caption: `Each panel has its own colour scale. ${LOOPING_NOTE} ${grids.map(({ analysis }) => captionOf(analysis)).join(' ')}`,
      width: sum(panels, ({ width }) => width),
      height: HEADING + max(panels, ({ height }) => height)!,
      body,
      data: grids.flatMap(({ analysis, arms }) =>
        arms.map((arm) => ({
          model: analysis.system,
          dataset: analysis.dataset,
          ...dataOf(analysis, arm),
        })),
      ),
    };
  });
}
