import { sortedValues } from '../../core/values.ts';
import { captionOf, MEASURE_NAMES, roundTau } from '../caption.ts';
import type { DataRow } from '../table-files.ts';
import type { Summary } from '../metrics.ts';
import { chance } from '../scores.ts';
import { percent } from '../table.ts';
import type { Frontier, ThresholdPoint, ThresholdSweep } from '../thresholds.ts';
import { drawHeatmap } from './heatmap.ts';
import {
  band,
  columnsOf,
  describeEstimate,
  describeNoAnswer,
  diamond,
  dot,
  lineKey,
  plot,
  type Point,
  polyline,
} from './plot.ts';
import { type Figure, figure, line, type Look, type Mark, MIDDLE, swatch, tag, text } from './svg.ts';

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

export function thresholdHeatmap(
  summary: Summary,
  sweep: ThresholdSweep,
  look: Look = {},
): Figure | undefined {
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
  { current, budget }: FrontierExtras = {},
  look: Look = {},
): Figure | undefined {
  const all = [never, ...points, always].filter(({ score }) => score);
  if (all.length < 2) return undefined;
  const name = MEASURE_NAMES[summary.measure];
  const halted = summary.study.header.settings.halt === 'now';
  // A halted draft is cheaper than a complete one, so the curve of halted drafts does not end at "always".
  const curve = all.filter((point) => point !== always || !halted);
  const controls = all.flatMap(({ control }) => (control ? [[control.tokens, control] as const] : []));
  const ringed = current?.score ? [current] : [];
  const guess = chance(summary.study, among);
  const nameOf = (point: ThresholdPoint): string | undefined =>
    point === never ? 'never' : point === always ? 'always' : undefined;

  return figure(look, ({ theme, mark }) => {
    const solid = { stroke: theme.accent, 'stroke-width': 2 };
    const dashed = { stroke: theme.faint, 'stroke-width': 1.5, 'stroke-dasharray': '5 3' };
    const dotted = { stroke: theme.ink, 'stroke-dasharray': '1 3' };
    const limit = { stroke: theme.bad, 'stroke-dasharray': '7 2 1 2' };
    const ring = { fill: 'none', stroke: theme.ink, 'stroke-width': 1.5 };
    const estimates = [
      ...[...all, ...ringed].map(({ score }) => score!),
      ...controls.map(([, control]) => control),
    ];
    const frame = plot(
      theme,
      { label: 'Tokens per question', values: [...all, ...ringed].map(({ tokens }) => tokens!) },
      { label: `${name} (%)`, share: true, values: estimates.flatMap(({ low, high }) => [low, high]) },
      [
        lineKey(`fires on uncertainty, w = ${window}`, solid),
        ...(controls.length > 0 ? [lineKey('fires at random', dashed)] : []),
        ...ringed.map(({ threshold }) => swatch(`τ = ${roundTau(threshold.tau)}`, { ...ring, rx: 6 })),
      ],
    );
    const { x, y } = frame;
    const [[left, right], [bottom, top]] = [x.range(), y.range()] as [[number, number], [number, number]];
    const at = ({ tokens, score }: ThresholdPoint): Point => [x(tokens!), y(score!.value)];
    const small = { 'font-size': 10, fill: theme.faint };
    const body = [
      frame.axes,
      band(frame, controls, theme.faint),
      band(
        frame,
        curve.map(({ tokens, score }) => [tokens!, score!]),
        theme.accent,
      ),
      guess !== undefined && y(guess) <= bottom && y(guess) >= top
        ? line(left, y(guess), right, y(guess), dotted) + text(left + 4, y(guess) - 8, 'chance', small)
        : '',
      budget !== undefined && x(budget) >= left && x(budget) <= right
        ? line(x(budget), top, x(budget), bottom, limit) +
          text(x(budget) + 4, bottom - 9, 'budget', { ...small, fill: theme.bad })
        : '',
      polyline(
        controls.map(([tokens, { value }]) => [x(tokens), y(value)]),
        dashed,
      ),
      polyline(curve.map(at), solid),
      ...points.map((point) => mark(markOf(summary, among, point), dot(at(point), theme.accent, theme))),
      ...all.filter(nameOf).map((point) => {
        const [cx, cy] = at(point);
        return mark(
          markOf(summary, among, point, nameOf(point)),
          line(cx, y(point.score!.low), cx, y(point.score!.high), {
            stroke: theme.ink,
            'stroke-opacity': 0.5,
          }),
          diamond([cx, cy], theme.ink, theme),
          text(cx, y(point.score!.high) - 8, nameOf(point)!, { ...MIDDLE, 'font-size': 11 }),
        );
      }),
      ...ringed.map(at).map(([cx, cy]) => tag('circle', { cx, cy, r: 7, ...ring, 'pointer-events': 'none' })),
    ];
    return {
      id: 'frontier',
      title: `${name} against tokens, from never to always`,
      caption:
        `Each dot is a value of τ${halted ? ' whose critiques all exist' : ''}; the coloured band is the 95% interval. ` +
        (controls.length > 0
          ? 'The grey band holds 95% of the ways to critique as many complete drafts at random. '
          : '') +
        captionOf(summary, among),
      width: frame.width,
      height: frame.height,
      body,
      data: all.map((point) => dataOf(summary, point, nameOf(point))),
    };
  });
}
