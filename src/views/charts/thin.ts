/** A curve of thousands of points has many to a pixel, and drawing them all takes longer than a frame. */

/** The most stretches that a curve is cut into. */
const MOST_STRETCHES = 256;

/** How many points one stretch holds. A power of two, so that a growing curve keeps its shape. */
function stretchLength(points: number): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2(points / MOST_STRETCHES)));
}

/** The lowest and the highest point of each stretch, in their order, so that no peak is lost. */
function thinned<Point extends { y: number }>(points: Point[]): Point[] {
  const length = stretchLength(points.length);
  if (length <= 2) return points;
  const kept = new Set([0, points.length - 1]);
  for (let from = 0; from < points.length; from += length) {
    let [low, high] = [from, from];
    for (let at = from; at < Math.min(from + length, points.length); at++) {
      if (points[at]!.y < points[low]!.y) low = at;
      if (points[at]!.y > points[high]!.y) high = at;
    }
    kept.add(low).add(high);
  }
  return [...kept].sort((a, b) => a - b).map((at) => points[at]!);
}

/** A point for each token that has a value, counted from 1. */
export function pointsOf(values: readonly (number | null)[]): { x: number; y: number }[] {
  return thinned(
    values
      .map((y, at) => ({ x: at + 1, y }))
      .filter((point): point is { x: number; y: number } => point.y !== null),
  );
}
