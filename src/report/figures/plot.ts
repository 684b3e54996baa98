/** Axes and lines, for the figures that plot one number against another. */
import { extent } from 'd3-array';
import { type ScaleLinear, scaleLinear } from 'd3-scale';
import type { Estimate, Rate } from '../stats/estimate.ts';
import type { DataRow } from '../table-files.ts';
import { percent } from '../table.ts';
import {
  type Attributes,
  END,
  type Key,
  legend,
  line,
  MARGIN,
  MIDDLE,
  tag,
  text,
  type Theme,
} from './svg.ts';

const WIDTH = 560;
const HEIGHT = 270;
const LEFT = 60;
const RIGHT = WIDTH - 24;

export interface Axis {
  label: string;
  values: number[];
  /** Values are fractions, shown as percentages. */
  share?: boolean;
}

export interface Plot {
  x: ScaleLinear<number, number>;
  y: ScaleLinear<number, number>;
  axes: string;
  width: number;
  height: number;
}

function scaleOf({ values, share }: Axis, range: [number, number]): ScaleLinear<number, number> {
  const [low = 0, high = 1] = extent(values);
  const pad = (high - low) * 0.03 || (share ? 0.05 : 1);
  return scaleLinear([Math.max(0, low - pad), Math.min(share ? 1 : Infinity, high + pad)], range).nice(6);
}

export function plot(theme: Theme, across: Axis, up: Axis, keys: readonly Key[]): Plot {
  const key = legend(keys, LEFT, 8, RIGHT);
  const top = key.bottom + 8;
  const bottom = top + HEIGHT;
  const [x, y] = [scaleOf(across, [LEFT, RIGHT]), scaleOf(up, [bottom, top])];
  const tick = ({ share }: Axis, value: number): string =>
    String(Number((share ? 100 * value : value).toFixed(2)));
  const small = { 'font-size': 11, fill: theme.faint };
  const axes = [
    key.svg,
    ...y
      .ticks(6)
      .flatMap((value) => [
        line(LEFT, y(value), RIGHT, y(value), { stroke: theme.rule }),
        text(LEFT - 7, y(value), tick(up, value), { ...END, ...small }),
      ]),
    ...x
      .ticks(6)
      .flatMap((value) => [
        line(x(value), bottom, x(value), bottom + 4, { stroke: theme.faint }),
        text(x(value), bottom + 14, tick(across, value), { ...MIDDLE, ...small }),
      ]),
    line(LEFT, bottom, RIGHT, bottom, { stroke: theme.faint }),
    text((LEFT + RIGHT) / 2, bottom + 34, across.label, MIDDLE),
    text(0, 0, up.label, {
      ...MIDDLE,
      transform: `translate(${MARGIN + 5} ${(top + bottom) / 2}) rotate(-90)`,
    }),
  ];
  return { x, y, axes: axes.join(''), width: WIDTH, height: bottom + 52 };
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

export function lineKey(label: string, attributes: Attributes): Key {
  return { label, sample: (x, y) => line(x - 8, y, x + 8, y, attributes) };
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
