import { captionOf, MEASURE_NAMES } from '../report/caption.ts';
import type { DataRow } from '../report/export.ts';
import type { ArmSummary, Summary } from '../report/metrics.ts';
import type { Analysis } from '../report/report.ts';
import { steeredArms } from '../report/sweep-tables.ts';
import { percent } from '../report/table.ts';
import { drawHeatmap, sortedValues } from './heatmap.ts';
import { columnsOf, describeEstimate, diamond, dot, lineKey, plot, type Point, polyline } from './plot.ts';
import { type Figure, figure, line, type Look, type Mark, text } from './svg.ts';

/** A cell is marked when at least this share of its answers loop. */
const LOOPING_SHARE = 0.2;
const DASHES = ['5 3', '2 2', '7 2 2 2', '9 3', '1 3'];

export const HEAT_METRICS = ['score', 'over-reflection', 'tokens'] as const;
export type HeatMetric = (typeof HEAT_METRICS)[number];

function markOf({ id, compared }: Summary, arm: ArmSummary, found: string): Mark {
  return { label: `${arm.name}: ${found}`, trace: { study: id, arm: arm.name, questions: compared } };
}

function dataOf({ measure }: Summary, arm: ArmSummary): DataRow {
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

/** Reflection against over-reflection as α varies at one layer, beside the methods that only prompt. */
export function tradeOffFigure(summary: Summary, layer: number, look: Look = {}): Figure | undefined {
  const hasRates = (arm: ArmSummary): unknown => arm.reflection && arm.overReflection;
  const curves = steeredArms(summary)
    .map((arms) => arms.filter((arm) => hasRates(arm) && arm.settings.layer === layer))
    .filter((arms) => arms.length > 0)
    .map((arms) => arms.sort((a, b) => a.settings.alpha - b.settings.alpha));
  if (curves.length === 0) return undefined;
  const prompted = summary.arms.filter((arm) => hasRates(arm) && !/vanilla|steer/.test(arm.settings.method));
  const all = [...curves.flat(), ...prompted];
  const withIntervals = [...curves[0]!, ...prompted];

  return figure(look, ({ theme, mark }) => {
    const strokes = curves.map((_, at) =>
      at === 0
        ? { stroke: theme.accent, 'stroke-width': 2 }
        : {
            stroke: theme.others[(at - 1) % theme.others.length]!,
            'stroke-width': 1.3,
            'stroke-dasharray': DASHES[at - 1],
          },
    );
    const values = (key: 'reflection' | 'overReflection'): number[] => [
      0,
      ...all.map((arm) => arm[key]!.value),
      ...withIntervals.map((arm) => arm[key]!.high),
    ];
    const { x, y, axes, width, height } = plot(
      theme,
      {
        label: 'Over-reflection rate (%): right answers broken',
        share: true,
        values: values('overReflection'),
      },
      { label: 'Reflection rate (%): wrong answers fixed', share: true, values: values('reflection') },
      curves.map(([first], at) => lineKey(first!.settings.source, strokes[at]!)),
    );
    const at = (arm: ArmSummary): Point => [x(arm.overReflection!.value), y(arm.reflection!.value)];
    const marked = (arm: ArmSummary, shape: string): string =>
      mark(
        markOf(
          summary,
          arm,
          `fixes ${describeEstimate(arm.reflection!)}, breaks ${describeEstimate(arm.overReflection!)}`,
        ),
        shape,
      );
    const taken: Point[] = [];
    const note = (arm: ArmSummary, fill: string): string => {
      const { method, alpha } = arm.settings;
      const [cx, cy] = at(arm);
      const [left, flip] = [cx + 7, cx > width - 80];
      let top = cy - 9;
      while (taken.some(([tx, ty]) => Math.abs(tx - left) < 42 && Math.abs(ty - top) < 11)) top -= 11;
      taken.push([left, top]);
      const label = method.endsWith('steer') ? `α = ${alpha}` : method === 'wait' ? '“Wait,”' : method;
      return text(flip ? cx - 7 : left, top, label, {
        fill,
        'font-size': 11,
        'text-anchor': flip ? 'end' : undefined,
      });
    };
    const colourOf = (arm: ArmSummary): string => (prompted.includes(arm) ? theme.bad : theme.accent);
    const body = [
      axes,
      ...withIntervals.map((arm) => {
        const [[cx, cy], faint] = [at(arm), { stroke: colourOf(arm), 'stroke-opacity': 0.3 }];
        return (
          line(x(arm.overReflection!.low), cy, x(arm.overReflection!.high), cy, faint) +
          line(cx, y(arm.reflection!.low), cx, y(arm.reflection!.high), faint)
        );
      }),
      ...curves
        .map((arms, curve) => {
          const dots = arms.map((arm) =>
            marked(arm, dot(at(arm), strokes[curve]!.stroke, theme, curve === 0 ? 4 : 3)),
          );
          return polyline(arms.map(at), strokes[curve]!) + dots.join('');
        })
        .reverse(),
      ...prompted.map((arm) => marked(arm, diamond(at(arm), theme.bad, theme))),
      ...withIntervals.map((arm) => note(arm, colourOf(arm))),
    ];
    return {
      id: `trade-off-layer-${layer}`,
      title: `Answers fixed against answers broken, at layer ${layer}`,
      caption: `Up and to the left is better. Lines follow α; crosses are 95% intervals. ${captionOf(summary)}`,
      width,
      height,
      body,
      data: all.map((arm) => dataOf(summary, arm)),
    };
  });
}
