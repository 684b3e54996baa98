/** Axes and lines, for the figures that plot one number against another. */
import { extent, max } from 'd3-array';
import { type ScaleLinear, scaleLinear } from 'd3-scale';
import type { Estimate, Rate } from '../stats/estimate.ts';
import type { DataRow } from '../table-files.ts';
import { percent } from '../table.ts';
import {
  type Attributes,
  END,
  type Key,
  LEADING,
  legend,
  line,
  linesOf,
  type Look,
  MARGIN,
  MIDDLE,
  PAPER,
  paragraph,
  tag,
  text,
  textWidth,
  type Theme,
  widthFor,
} from './svg.ts';

const WIDTH = 560;
const HEIGHT = 270;
/** Below this width, the margins shrink and the legend takes all of it. */
const COMPACT = 440;
const TICKS = 6;
const PIXELS_PER_TICK = 66;
const KEY_LINE = 26;

export interface Axis {
  label: string;
  values: number[];
  /** Values are fractions, shown as percentages. */
  share?: boolean;
}

export interface Area {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

export interface Plot {
  x: ScaleLinear<number, number>;
  y: ScaleLinear<number, number>;
  axes: string;
  /** Where labels are clear of the legend, the ticks and the figure's edge. */
  labelArea: Area;
  width: number;
  height: number;
}

function scaleOf({ values, share }: Axis, ticks: number): ScaleLinear<number, number> {
  const [low = 0, high = 1] = extent(values);
  const pad = (high - low) * 0.03 || (share ? 0.05 : 1);
  return scaleLinear()
    .domain([low < 0 ? low - pad : Math.max(0, low - pad), Math.min(share ? 1 : Infinity, high + pad)])
    .nice(ticks);
}

/** How many ticks to ask of a horizontal scale that is `length` long. */
export const tickCount = (length: number): number =>
  Math.max(3, Math.min(TICKS, Math.floor(length / PIXELS_PER_TICK)));

/** The ticks of a horizontal scale, less those whose labels would touch. */
export function ticksAcross(
  x: ScaleLinear<number, number>,
  count: number,
  format: (value: number) => string,
): number[] {
  const ticks = x.ticks(count);
  if (ticks.length < 2) return ticks;
  const widest = max(ticks, (value) => textWidth(format(value), 11))!;
  const every = Math.ceil((widest + 8) / (x(ticks[1]!) - x(ticks[0]!)));
  return ticks.filter((_, at) => at % every === 0);
}

export function plot(look: Look, across: Axis, up: Axis, keys: readonly Key[], fullWidth = WIDTH): Plot {
  const { theme = PAPER } = look;
  const width = widthFor(look, fullWidth);
  const isCompact = width < COMPACT;
  const tick = ({ share }: Axis, value: number): string =>
    String(Number((share ? 100 * value : value).toFixed(2)));
  const y = scaleOf(up, TICKS);
  const upLabelX = isCompact ? 11 : MARGIN + 5;
  const tickWidth = max(y.ticks(TICKS), (value) => textWidth(tick(up, value), 11)) ?? 0;
  const [left, right] = [Math.ceil(upLabelX + 18 + Math.max(21, tickWidth)), width - (isCompact ? 20 : 24)];
  const key = legend(keys, isCompact ? 8 : left, 8, isCompact ? width - 8 : right);
  // The gap holds the label of a point at the very top.
  const top = key.bottom + 23;
  const bottom = top + HEIGHT;
  y.range([bottom, top]);
  const count = tickCount(right - left);
  const x = scaleOf(across, count).range([left, right]);
  const centre = (left + right) / 2;
  const acrossLabel = linesOf(across.label, 2 * (width - centre) - 8);
  const small = { 'font-size': 11, fill: theme.faint };
  const axes = [
    key.svg,
    ...y
      .ticks(TICKS)
      .flatMap((value) => [
        line(left, y(value), right, y(value), { stroke: theme.rule }),
        text(left - 7, y(value), tick(up, value), { ...END, ...small }),
      ]),
    ...ticksAcross(x, count, (value) => tick(across, value)).flatMap((value) => [
      line(x(value), bottom, x(value), bottom + 4, { stroke: theme.faint }),
      text(x(value), bottom + 14, tick(across, value), { ...MIDDLE, ...small }),
    ]),
    line(left, bottom, right, bottom, { stroke: theme.faint }),
    paragraph(centre, bottom + 34, acrossLabel, MIDDLE),
    text(0, 0, up.label, {
      ...MIDDLE,
      transform: `translate(${upLabelX} ${(top + bottom) / 2}) rotate(-90)`,
    }),
  ];
  return {
    x,
    y,
    axes: axes.join(''),
    labelArea: { left: left + 2, right: width - 4, top: key.bottom + 4, bottom: bottom - 2 },
    width,
    height: bottom + 38 + acrossLabel.length * LEADING,
  };
}

export type Point = readonly [x: number, y: number];

const list = (points: readonly Point[]): string =>
  points.map((point) => point.map((at) => at.toFixed(1))).join(' ');

export function polyline(points: readonly Point[], attributes: Attributes): string {
  return tag('polyline', { points: list(points), fill: 'none', 'stroke-linejoin': 'round', ...attributes });
}

export function band({ x, y }: Plot, points: readonly (readonly [number, Estimate])[], fill: string): string {
  const edge = (side: 'low' | 'high'): Point[] => points.map(([at, estimate]) => [x(at), y(estimate[side])]);
  return tag('polygon', {
    points: list([...edge('high'), ...edge('low').reverse()]),
    fill,
    'fill-opacity': 0.13,
  });
}

/** Whether a line through `points` has any length. */
export const isLine = (points: readonly (readonly number[])[]): boolean =>
  new Set(points.map(String)).size > 1;

/** A key that shows what its series is drawn with: a line, a marker, or both. */
export function seriesKey(
  label: string,
  { stroke, marker }: { stroke?: Attributes; marker?: (point: Point) => string },
): Key {
  return {
    label,
    width: stroke ? KEY_LINE : undefined,
    sample: (x, y) =>
      (stroke ? line(x - KEY_LINE / 2, y, x + KEY_LINE / 2, y, stroke) : '') + (marker?.([x, y]) ?? ''),
  };
}

/** The first line of a chart is the one under test, and the others are thinner and dashed. */
export function curveStroke(theme: Theme, at: number, dashes?: string): Attributes & { stroke: string } {
  return at === 0
    ? { stroke: theme.accent, 'stroke-width': 2 }
    : {
        stroke: theme.others[(at - 1) % theme.others.length]!,
        'stroke-width': 1.3,
        'stroke-dasharray': dashes,
      };
}

export function dot([cx, cy]: Point, fill: string, theme: Theme, r = 3.5): string {
  return tag('circle', { cx, cy, r, fill, stroke: theme.background });
}

export function diamond([x, y]: Point, fill: string, theme: Theme): string {
  return tag('path', { d: `M${list([[x, y - 6]])}l6 6l-6 6l-6 -6z`, fill, stroke: theme.background });
}

export const describeEstimate = ({ value, low, high }: Estimate): string =>
  `${percent(value)}% [${percent(low)}, ${percent(high)}]`;

/** What follows a score in a label. */
export const describeNoAnswer = (rate?: Rate): string =>
  rate?.count ? `, ${rate.count} with no answer` : '';

/** An estimate as columns of a figure's data. */
export function columnsOf(name: string, estimate?: Estimate): DataRow {
  return { [name]: estimate?.value, [`${name}_low`]: estimate?.low, [`${name}_high`]: estimate?.high };
}
