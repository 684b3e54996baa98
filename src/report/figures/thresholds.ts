import { sortedValues } from '../../core/values.ts';
import { signalOf } from '../../utd/signals.ts';
import { captionOf, MEASURE_NAMES, roundTau } from '../caption.ts';
import type { DataRow } from '../table-files.ts';
import type { Summary } from '../metrics.ts';
import { chance } from '../scores.ts';
import { percent } from '../table.ts';
import type { Frontier, ThresholdPoint, ThresholdSweep } from '../thresholds.ts';
import { drawHeatmap } from './heatmap.ts';
import { labeller } from './labels.ts';
import {
  band,
  columnsOf,
  describeEstimate,
  describeNoAnswer,
  diamond,
  dot,
  isLine,
  plot,
  type Point,
  polyline,
  seriesKey,
} from './plot.ts';
import { type Attributes, type Figure, figure, line, type Look, type Mark, tag } from './svg.ts';

function markOf({ id }: Summary, questions: number[], point: ThresholdPoint, name?: string): Mark {
  const { threshold, score, noAnswer, tokens, fired, missing } = point;
  const found = score
    ? `${describeEstimate(score)}${describeNoAnswer(noAnswer)}, ${tokens!.toFixed(1)} tokens`
    : `${missing.length} critiques are missing`;
  const setting = name ?? `w = ${threshold.window}, τ = ${roundTau(threshold.tau)}`;
  return {
    label: `${setting}: ${found}, fires on ${percent(fired?.value ?? 0)}%`,
    trace: { study: id, threshold, questions },
  };
}

function dataOf({ measure }: Summary, point: ThresholdPoint, name?: string): DataRow {
  const { threshold, fired, score, noAnswer, tokens, control, missing } = point;
  return {
    window: threshold.window,
    tau: name ?? threshold.tau,
    fired: fired?.value,
    ...columnsOf(measure, score),
    tokens,
    ...columnsOf('random', control),
    random_tokens: control?.tokens,
    missing: missing.length,
    no_answer: noAnswer?.count,
  };
}

export function thresholdHeatmap(summary: Summary, sweep: ThresholdSweep, look: Look): Figure | undefined {
  const { points, among, chosen } = sweep;
  if (among.length === 0 || points.length === 0) return undefined;
  const name = MEASURE_NAMES[summary.measure];
  return figure(look, (pen) => ({
    id: 'thresholds',
    title: `${name} by window and threshold`,
    caption:
      `${name} (%) and mean tokens per question, on all questions.` +
      `${chosen ? ' The outlined setting was chosen on half of them.' : ''} ${captionOf(summary, among)}`,
    data: points.map((point) => dataOf(summary, point)),
    ...drawHeatmap(pen, {
      columns: { label: 'Threshold τ', values: sortedValues(sweep.taus.map(roundTau)) },
      rows: { label: 'Window w', values: sortedValues(sweep.windows).reverse() },
      scale: { label: `% ${summary.measure}`, colour: pen.theme.accent, format: percent },
      cells: points.map((point) => ({
        ...markOf(summary, among, point),
        column: roundTau(point.threshold.tau),
        row: point.threshold.window,
        value: point.score?.value,
        detail: point.score ? `${Math.round(point.tokens!)} tok` : `${point.missing.length} missing`,
        chosen: point.threshold === chosen,
      })),
    }),
  }));
}

export interface FrontierExtras {
  /** A setting to ring, such as the chosen one or the sliders'. */
  current?: ThresholdPoint;
  budget?: number;
}

/** Score against tokens as τ falls, beside firing at random at the same rates. */
export function frontierFigure(
  summary: Summary,
  { window, among, never, points, always }: Frontier,
  { current, budget }: FrontierExtras,
  look: Look,
): Figure | undefined {
  const all = [never, ...points, always].filter(({ score }) => score);
  if (all.length < 2) return undefined;
  const name = MEASURE_NAMES[summary.measure];
  const { settings } = summary.study.header;
  const halted = settings.halt === 'now';
  // A halted draft is cheaper than a complete one, so the curve of halted drafts does not end at "always".
  const curve = all.filter((point) => point !== always || !halted);
  const controls = all.flatMap(({ control }) => (control ? [[control.tokens, control] as const] : []));
  const hasRandomLine = isLine(controls.map(([tokens, { value }]) => [tokens, value]));
  const hasCurve = isLine(curve.map(({ tokens, score }) => [tokens!, score!.value]));
  const ringed = current?.score ? [current] : [];
  const guess = chance(summary.study, among);
  const nameOf = (point: ThresholdPoint): string | undefined =>
    point === never ? 'never' : point === always ? 'always' : undefined;

  return figure(look, ({ theme, mark }) => {
    const solid = { stroke: theme.accent, 'stroke-width': 2 };
    const dashed = { stroke: theme.faint, 'stroke-width': 1.5, 'stroke-dasharray': '5 3' };
    const dotted = { stroke: theme.ink, 'stroke-dasharray': '1 3' };
    const limit = { stroke: theme.bad, 'stroke-dasharray': '7 2 1 2' };
    const ring = ([cx, cy]: Point): string =>
      tag('circle', {
        cx,
        cy,
        r: 7,
        fill: 'none',
        stroke: theme.ink,
        'stroke-width': 1.5,
        'pointer-events': 'none',
      });
    const settingDot = (point: Point): string => dot(point, theme.accent, theme);
    const estimates = [
      ...[...all, ...ringed].map(({ score }) => score!),
      ...controls.map(([, control]) => control),
    ];
    const frame = plot(
      look,
      {
        label: 'Tokens per question',
        values: [...[...all, ...ringed].map(({ tokens }) => tokens!), ...controls.map(([tokens]) => tokens)],
      },
      { label: `${name} (%)`, share: true, values: estimates.flatMap(({ low, high }) => [low, high]) },
      [
        ...(hasCurve || points.length > 0
          ? [
              seriesKey(
                signalOf(settings).readAt
                  ? `fires on ${settings.signal}`
                  : `fires on uncertainty, w = ${window}`,
                {
                  stroke: hasCurve ? solid : undefined,
                  marker: points.length > 0 ? settingDot : undefined,
                },
              ),
            ]
          : []),
        ...(hasRandomLine ? [seriesKey('fires at random', { stroke: dashed })] : []),
        ...ringed.map(({ threshold }) => seriesKey(`τ = ${roundTau(threshold.tau)}`, { marker: ring })),
      ],
    );
    const { x, y } = frame;
    const [[left, right], [bottom, top]] = [x.range(), y.range()] as [[number, number], [number, number]];
    const at = ({ tokens, score }: ThresholdPoint): Point => [x(tokens!), y(score!.value)];
    const ends = all.filter(nameOf);
    const intervalOf = ({ tokens, score }: ThresholdPoint): [Point, Point] => [
      [x(tokens!), y(score!.low)],
      [x(tokens!), y(score!.high)],
    ];
    const chanceLine: Point[] =
      guess !== undefined && y(guess) <= bottom && y(guess) >= top
        ? [
            [left, y(guess)],
            [right, y(guess)],
          ]
        : [];
    const budgetLine: Point[] =
      budget !== undefined && x(budget) >= left && x(budget) <= right
        ? [
            [x(budget), bottom],
            [x(budget), top],
          ]
        : [];
    const label = labeller(frame.labelArea, [curve.map(at), ...ends.map(intervalOf), chanceLine, budgetLine]);
    const names = ends.map((point) =>
      label(intervalOf(point)[1], nameOf(point)!, { fill: theme.ink, centred: true }),
    );
    const guide = ([from, to]: Point[], words: string, stroke: Attributes, fill: string): string =>
      from && to ? line(...from, ...to, stroke) + label(from, words, { fill, size: 10 }) : '';
    const body = [
      frame.axes,
      band(frame, controls, theme.faint),
      band(
        frame,
        curve.map(({ tokens, score }) => [tokens!, score!]),
        theme.accent,
      ),
      guide(chanceLine, 'chance', dotted, theme.faint),
      guide(budgetLine, 'budget', limit, theme.bad),
      polyline(
        controls.map(([tokens, { value }]) => [x(tokens), y(value)]),
        dashed,
      ),
      polyline(curve.map(at), solid),
      ...points.map((point) => mark(markOf(summary, among, point), settingDot(at(point)))),
      ...ends.map((point, end) => {
        const [low, high] = intervalOf(point);
        return mark(
          markOf(summary, among, point, nameOf(point)),
          line(...low, ...high, { stroke: theme.ink, 'stroke-opacity': 0.5 }),
          diamond(at(point), theme.ink, theme),
          names[end]!,
        );
      }),
      ...ringed.map(at).map(ring),
    ];
    return {
      id: 'frontier',
      title: `${name} against tokens, from never to always`,
      caption:
        `Each dot is a value of τ${halted ? ' whose critiques all exist' : ''}; the coloured band is the 95% interval. ` +
        (controls.length > 0
          ? 'The grey band holds 95% of the ways to think again on as many complete drafts at random. '
          : '') +
        captionOf(summary, among),
      width: frame.width,
      height: frame.height,
      body,
      data: all.map((point) => dataOf(summary, point, nameOf(point))),
    };
  });
}
