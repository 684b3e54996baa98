import { least, pairs, range } from 'd3-array';
import type { Point } from './plot.ts';
import { textWidth } from './svg.ts';

const SAMPLES = 24;
const GAP = 7;
const HALF_HEIGHT = 6;

/** Points along a line, close enough together that no label fits between them. */
function along(points: readonly Point[]): Point[] {
  return pairs(points).flatMap(([[x1, y1], [x2, y2]]) =>
    range(SAMPLES + 1).map((step): Point => [
      x1 + ((x2 - x1) * step) / SAMPLES,
      y1 + ((y2 - y1) * step) / SAMPLES,
    ]),
  );
}

/**
 * Returns a function that finds the left end for a point's label: near it, between `left` and `right`,
 * and as clear as it can be of `lines`, which may be single points, and of earlier labels.
 */
export function labelPlacer(
  lines: readonly (readonly Point[])[],
  [left, right]: readonly [number, number],
  size: number,
): (point: Point, label: string) => Point {
  const taken = lines.flatMap((points) => [...points, ...along(points)]);
  return ([x, y], label) => {
    const width = textWidth(label, size);
    const places = [-10, 10, -22, 22, -32].flatMap((down): Point[] => [
      [x + GAP, y + down],
      [x - GAP - width, y + down],
    ]);
    const clashes = ([start, middle]: Point): number =>
      start < left || start + width > right
        ? Infinity
        : taken.filter(
            ([tx, ty]) => tx > start - 4 && tx < start + width + 4 && Math.abs(ty - middle) < HALF_HEIGHT + 3,
          ).length;
    const [start, middle] = least(places, clashes)!;
    for (const edge of [middle - 4, middle + 4])
      taken.push(
        ...along([
          [start, edge],
          [start + width, edge],
        ]),
      );
    return [start, middle];
  };
}
