import { least, pairs, range } from 'd3-array';
import { captionOf } from '../caption.ts';
import { type ArmSummary, type FlipRate, steeredArms, type Summary } from '../metrics.ts';
import { describeFlips, flipsOf } from '../table.ts';
import { describeEstimate, diamond, dot, lineKey, plot, type Point, polyline } from './plot.ts';
import { dataOf, markOf } from './steering.ts';
import { figure, type Figure, line, type Look, text, textWidth } from './svg.ts';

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
function labelPlacer(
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

const DASHES = ['5 3', '2 2', '7 2 2 2', '9 3', '1 3'];

const describe = (rate: FlipRate): string => `${describeEstimate(rate)} (${describeFlips(flipsOf(rate))})`;

/** Reflection against over-reflection as α varies at one layer, beside the methods that only prompt. */
export function tradeOffFigure(summary: Summary, layer: number, look: Look = {}): Figure | undefined {
  const hasRates = (arm: ArmSummary): unknown => arm.reflection && arm.overReflection;
  const curves = steeredArms(summary)
    .map((arms) => arms.filter((arm) => hasRates(arm) && arm.settings.layer === layer))
    .filter((arms) => arms.length > 0)
    .map((arms) => arms.sort((a, b) => a.settings.alpha - b.settings.alpha));
  if (curves.length === 0) return undefined;
  const prompted = summary.arms.filter((arm) => hasRates(arm) && !arm.method.baseline && !arm.method.steers);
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
      { label: 'Reflection rate (%): answers fixed', share: true, values: values('reflection') },
      curves.map(([first], at) => lineKey(first!.settings.source, strokes[at]!)),
    );
    const at = (arm: ArmSummary): Point => [x(arm.overReflection!.value), y(arm.reflection!.value)];
    const marked = (arm: ArmSummary, shape: string): string =>
      mark(
        markOf(summary, arm, `fixes ${describe(arm.reflection!)}, breaks ${describe(arm.overReflection!)}`),
        shape,
      );
    const lines = [...curves, ...prompted.map((arm) => [arm])].map((arms) => arms.map(at));
    const place = labelPlacer(lines, [x.range()[0]!, width], 11);
    const note = (arm: ArmSummary, fill: string): string => {
      const label = arm.method.steers ? `α = ${arm.settings.alpha}` : arm.method.label;
      return text(...place(at(arm), label), label, { fill, 'font-size': 11 });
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
      caption: `Up and to the left is better. Lines follow α; crosses are 95% intervals. No answer counts as not right. ${captionOf(summary)}`,
      width,
      height,
      body,
      data: all.map((arm) => dataOf(summary, arm)),
    };
  });
}
