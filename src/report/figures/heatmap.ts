import { extent, range } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import {
  END,
  type Key,
  legend,
  MARGIN,
  type Mark,
  MIDDLE,
  type Pen,
  swatch,
  tag,
  text,
  textWidth,
  type Theme,
} from './svg.ts';

const LEFT = 72;
const CELL_HEIGHT = 40;
const NARROWEST_CELL = 58;
const GRID_WIDTH = 472;
const SCALE_STEPS = 8;
/** The strongest shade on which the theme's ink still reads well. */
const DEEPEST = 0.62;

export interface HeatCell extends Mark {
  column: number;
  row: number;
  /** Absent where it is not known. */
  value?: number;
  /** A second, smaller line. */
  detail?: string;
  chosen?: boolean;
  looping?: boolean;
}

export interface Heatmap {
  columns: { label: string; values: number[] };
  rows: { label: string; values: number[] };
  cells: HeatCell[];
  scale: { label: string; colour: string; format(value: number): string };
}

function corner(right: number, top: number, theme: Theme): string {
  return tag('path', { d: `M${right.toFixed(1)} ${top.toFixed(1)}v11l-11 -11z`, fill: theme.ink });
}

export function drawHeatmap(
  { theme, mark }: Pen,
  { columns, rows, cells, scale }: Heatmap,
): { body: string[]; width: number; height: number } {
  const cellWidth = Math.max(NARROWEST_CELL, Math.floor(GRID_WIDTH / columns.values.length));
  const [top, right] = [12, LEFT + cellWidth * columns.values.length];
  const bottom = top + CELL_HEIGHT * rows.values.length;
  // One cell that loops would otherwise take the whole scale.
  const sound = cells.filter(({ looping }) => !looping);
  const [low, high] = extent(sound.length > 1 ? sound : cells, ({ value }) => value);
  const shade = scaleLinear([low ?? 0, high ?? 1], [0.04, DEEPEST]).clamp(true);
  const small = { 'font-size': 11, fill: theme.faint };
  const unknown = { fill: theme.background, stroke: theme.faint, 'stroke-dasharray': '2 3' };
  const outline = { fill: 'none', stroke: theme.ink, 'stroke-width': 2 };

  const boxes = cells.map(({ label, trace, column, row, value, detail, chosen, looping }) => {
    const x = LEFT + cellWidth * columns.values.indexOf(column);
    const y = top + CELL_HEIGHT * rows.values.indexOf(row);
    const box = { x: x + 1, y: y + 1, width: cellWidth - 2, height: CELL_HEIGHT - 2 };
    const [centre, middle] = [x + cellWidth / 2, y + CELL_HEIGHT / 2];
    const fill = value === undefined ? unknown : { fill: scale.colour, 'fill-opacity': shade(value) };
    return mark(
      { label, trace },
      tag('rect', { ...box, ...fill }),
      text(centre, middle - (detail ? 6 : 0), value === undefined ? '–' : scale.format(value), {
        ...MIDDLE,
        'font-weight': chosen ? 'bold' : undefined,
      }),
      detail ? text(centre, middle + 8, detail, { ...MIDDLE, 'font-size': 9 }) : '',
      looping ? corner(x + cellWidth - 1, y + 1, theme) : '',
      chosen ? tag('rect', { ...box, ...outline }) : '',
    );
  });

  const keys: Key[] = [];
  if (cells.some(({ chosen }) => chosen)) keys.push(swatch('chosen', outline));
  if (cells.some(({ looping }) => looping))
    keys.push({ label: 'looping', sample: (x, y) => corner(x + 5, y - 5, theme) });
  if (cells.some(({ value }) => value === undefined)) keys.push(swatch('not computed', unknown));
  const keyY = bottom + 56;
  const ramp = (from: number, to: number): string[] => [
    text(LEFT + 30, keyY, scale.format(from), { ...END, ...small }),
    ...range(SCALE_STEPS).map((step) => {
      const opacity = shade(from + ((to - from) * step) / (SCALE_STEPS - 1));
      return tag('rect', {
        x: LEFT + 36 + 9 * step,
        y: keyY - 5,
        width: 9,
        height: 10,
        fill: scale.colour,
        'fill-opacity': opacity,
      });
    }),
    text(LEFT + 42 + 9 * SCALE_STEPS, keyY, `${scale.format(to)} ${scale.label}`, small),
  ];
  const key = legend(keys, LEFT + 162 + textWidth(scale.label, 11), keyY - 8, right + MARGIN);

  const body = [
    ...boxes,
    ...rows.values.map((value, at) =>
      text(LEFT - 7, top + CELL_HEIGHT * (at + 0.5), String(value), { ...END, ...small }),
    ),
    ...columns.values.map((value, at) =>
      text(LEFT + cellWidth * (at + 0.5), bottom + 12, String(value), { ...MIDDLE, ...small }),
    ),
    text((LEFT + right) / 2, bottom + 32, columns.label, MIDDLE),
    text(0, 0, rows.label, {
      ...MIDDLE,
      transform: `translate(${MARGIN + 5} ${(top + bottom) / 2}) rotate(-90)`,
    }),
    ...(low === undefined ? [] : ramp(low, high!)),
    key.svg,
  ];
  return { body, width: right + MARGIN, height: key.bottom + 6 };
}
