/** Finds places for labels, so that they stay in their figure and off one another. */
import { least, max, pairs, range } from 'd3-array';
import type { Area, Point } from './plot.ts';
import {
  END,
  LEADING,
  line,
  linesOf,
  type Look,
  MARGIN,
  MIDDLE,
  paragraph,
  text,
  textWidth,
  widthFor,
} from './svg.ts';

const SAMPLES = 24;
const GAP = 7;
const HALF_HEIGHT = 6;
const HEIGHTS = [-13, 13, -26, 26, -39, 39, -52, 52, -65, 65, -78, 78];
/** A label further than this above or below its point gets a line to it. */
const NEAR = 20;
/** Costs, beside 1 for each sample of a line that a label covers. */
const COST = { coveredLabel: 10_000, coveredPoint: 100, leader: 6 };

/** Points along a line, close enough together that no label fits between them. */
function along(points: readonly Point[]): Point[] {
  return pairs(points).flatMap(([[x1, y1], [x2, y2]]) =>
    range(SAMPLES + 1).map((step): Point => [
      x1 + ((x2 - x1) * step) / SAMPLES,
      y1 + ((y2 - y1) * step) / SAMPLES,
    ]),
  );
}

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));

const overlap = (a: Area, b: Area): boolean =>
  a.left < b.right + 4 && b.left < a.right + 4 && a.top < b.bottom + 1 && b.top < a.bottom + 1;

function shortened(label: string, room: number, size: number): string {
  return textWidth(label, size) <= room ? label : `${linesOf(label, room - size, size)[0]}…`;
}

export interface LabelStyle {
  fill: string;
  size?: number;
  /** Tries straight above the point first. */
  centred?: boolean;
}

/**
 * Returns a function that draws a point's label: near it, inside `area`, and as clear as it can be of
 * earlier labels and of `lines`, which may be single points.
 */
export function labeller(
  area: Area,
  lines: readonly (readonly Point[])[],
): (point: Point, label: string, style: LabelStyle) => string {
  const [corners, samples] = [lines.flat(), lines.flatMap(along)];
  const taken: Area[] = [];
  return ([x, y], whole, { fill, size = 11, centred = false }) => {
    const label = shortened(whole, area.right - area.left, size);
    const width = textWidth(label, size);
    const starts = [...(centred ? [x - width / 2] : []), x + GAP, x - GAP - width];
    const places = HEIGHTS.flatMap((down) =>
      starts.map((start) => {
        const left = clamp(start, area.left, area.right - width);
        const middle = clamp(y + down, area.top + HALF_HEIGHT, area.bottom - HALF_HEIGHT);
        const isFar = Math.abs(middle - y) > NEAR;
        return {
          left,
          right: left + width,
          top: middle - HALF_HEIGHT,
          bottom: middle + HALF_HEIGHT,
          middle,
          isFar,
        };
      }),
    );
    const covered = ({ left, right, top, bottom }: Area, points: readonly Point[]): number =>
      points.filter(([px, py]) => px > left - 4 && px < right + 4 && py > top - 3 && py < bottom + 3).length;
    const place = least(
      places,
      (box) =>
        COST.coveredLabel * taken.filter((other) => overlap(box, other)).length +
        COST.coveredPoint * covered(box, corners) +
        COST.leader * Number(box.isFar) +
        covered(box, samples),
    )!;
    taken.push(place);
    const { left, right, top, bottom, middle, isFar } = place;
    const leader = { stroke: fill, 'stroke-width': 0.5, 'pointer-events': 'none' };
    return (
      (isFar ? line(x, y, clamp(x, left + 3, right - 3), clamp(y, top, bottom), leader) : '') +
      text((left + right) / 2, middle, label, { ...MIDDLE, 'font-size': size, fill })
    );
  };
}

/** The middles of labels in a row: in order, between `left` and `right`, and near where each is wanted. */
export function spread(
  labels: readonly { middle: number; width: number }[],
  left: number,
  right: number,
): number[] {
  const pushRight = (middles: readonly number[]): number[] => {
    let edge = left;
    return labels.map(({ width }, at) => {
      edge = Math.max(edge, middles[at]! - width / 2) + width;
      return edge - width / 2;
    });
  };
  const pushLeft = (middles: readonly number[]): number[] => {
    let edge = right;
    return range(labels.length - 1, -1, -1)
      .map((at) => {
        const { width } = labels[at]!;
        edge = Math.min(edge, middles[at]! + width / 2) - width;
        return edge + width / 2;
      })
      .reverse();
  };
  const wanted = labels.map(({ middle }) => middle);
  // Either way of making room is lopsided; their mean moves neighbours apart evenly.
  const [rightwards, leftwards] = [pushLeft(pushRight(wanted)), pushRight(pushLeft(wanted))];
  return rightwards.map((middle, at) => (middle + leftwards[at]!) / 2);
}

const SHORTEST_BAR = 220;

export interface RowLayout {
  width: number;
  /** Where bars start and end. */
  left: number;
  right: number;
  /** Whether names stand above their bars, for lack of room beside them. */
  isStacked: boolean;
  /** What a name adds to the height of its row. */
  heightOf(name: string): number;
  /** For a row that starts at `top`, with its bar around `middle`. */
  draw(name: string, top: number, middle: number): string;
}

/** For figures with a named bar in each row. `gap` follows the names, and `after` the bars. */
export function rowLayout(
  look: Look,
  names: readonly string[],
  { gap, bar, after }: { gap: number; bar: number; after: number },
): RowLayout {
  const startAfter = (texts: readonly string[]): number =>
    Math.ceil(MARGIN + max(texts, (name) => textWidth(name))! + gap);
  // The figure's width goes by the names' lengths alone; wide characters take their room from the bars.
  const plain = names.map((name) => '.'.repeat(name.length));
  const width = widthFor(look, startAfter(plain) + bar + after + MARGIN);
  const right = width - MARGIN - after;
  const isStacked = right - startAfter(names) < SHORTEST_BAR;
  const left = isStacked ? MARGIN + 4 : startAfter(names);
  const lines = (name: string): string[] => linesOf(name, width - MARGIN - left);
  return {
    width,
    left,
    right,
    isStacked,
    heightOf: (name) => (isStacked ? lines(name).length * LEADING + 6 : 0),
    draw: (name, top, middle) =>
      isStacked ? paragraph(left, top + 5 + LEADING / 2, lines(name)) : text(left - gap, middle, name, END),
  };
}
