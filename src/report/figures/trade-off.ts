import { groups } from 'd3-array';
import { describeLayers } from '../../core/layers.ts';
import { captionOf } from '../caption.ts';
import { type ArmSummary, type FlipRate, steeredArms, type Summary } from '../metrics.ts';
import { describeFlips, flipsOf } from '../table.ts';
import { labeller } from './labels.ts';
import {
  curveStroke,
  describeEstimate,
  diamond,
  dot,
  isLine,
  plot,
  type Point,
  polyline,
  seriesKey,
} from './plot.ts';
import { dataOf, markOf } from './steering.ts';
import { figure, type Figure, type Look, tag } from './svg.ts';

const CAP = 2.5;
/** How far a bar moves aside from one of another colour, and how much a dot grows to show from under another. */
const STEP_ASIDE = 2.5;

interface Bar {
  /** Across the bar. */
  at: number;
  from: number;
  to: number;
  colour: string;
}

/** Rates of few questions often tie, and parallel bars would then hide one another. */
function sideBySide(bars: readonly Bar[]): Bar[] {
  const placed: Bar[] = [];
  for (const bar of bars) {
    const isFree = (at: number): boolean =>
      placed.every(
        (other) =>
          other.colour === bar.colour ||
          Math.abs(other.at - at) > 1.5 ||
          other.to <= bar.from ||
          other.from >= bar.to,
      );
    const at = [0, 1, -1, 2, -2].map((steps) => bar.at + steps * STEP_ASIDE).find(isFree);
    placed.push({ ...bar, at: at ?? bar.at });
  }
  return placed;
}

function drawBar({ at, from, to, colour }: Bar, direction: 'across' | 'up'): string {
  const point = (along: number, aside: number): string =>
    (direction === 'across' ? [along, at + aside] : [at + aside, along])
      .map((value) => value.toFixed(1))
      .join(' ');
  const cap = (along: number): string => `M${point(along, -CAP)}L${point(along, CAP)}`;
  return tag('path', {
    d: `M${point(from, 0)}L${point(to, 0)}${cap(from)}${cap(to)}`,
    fill: 'none',
    stroke: colour,
    'stroke-opacity': 0.55,
  });
}

const ratesOf = (arm: ArmSummary): Point => [arm.overReflection!.value, arm.reflection!.value];

const DASHES = ['5 3', '2 2', '7 2 2 2', '9 3', '1 3'];

const describe = (rate: FlipRate): string => `${describeEstimate(rate)} (${describeFlips(flipsOf(rate))})`;

/** Reflection against over-reflection as α varies at one layer, beside the methods that only prompt. */
export function tradeOffFigure(summary: Summary, layer: number, look: Look): Figure | undefined {
  const hasRates = (arm: ArmSummary): unknown => arm.reflection && arm.overReflection;
  const curves = steeredArms(summary)
    .map((arms) => arms.filter((arm) => hasRates(arm) && arm.settings.layer === layer))
    .filter((arms) => arms.length > 0)
    .map((arms) => arms.sort((a, b) => a.settings.alpha - b.settings.alpha));
  if (curves.length === 0) return undefined;
  const prompted = summary.arms.filter((arm) => hasRates(arm) && !arm.method.baseline && !arm.method.steers);
  const all = [...curves.flat(), ...prompted];
  const hasLine = curves.map((arms) => isLine(arms.map(ratesOf)));

  return figure(look, ({ theme, mark }) => {
    const strokes = curves.map((_, at) => curveStroke(theme, at, DASHES[at - 1]));
    const radiusOf = (curve: number): number => (curve === 0 ? 4 : 3.5);
    const promptedMarker = (point: Point): string => diamond(point, theme.bad, theme);
    const values = (key: 'reflection' | 'overReflection'): number[] => [
      0,
      ...all.map((arm) => arm[key]!.high),
    ];
    const { x, y, axes, labelArea, width, height } = plot(
      look,
      {
        label: 'Over-reflection rate (%): right answers broken',
        share: true,
        values: values('overReflection'),
      },
      { label: 'Reflection rate (%): answers fixed', share: true, values: values('reflection') },
      [
        ...curves.map(([first], curve) =>
          seriesKey(first!.settings.source, {
            stroke: hasLine[curve] ? strokes[curve] : undefined,
            marker: (point) => dot(point, strokes[curve]!.stroke, theme, radiusOf(curve)),
          }),
        ),
        ...(prompted.length > 0 ? [seriesKey('prompted', { marker: promptedMarker })] : []),
      ],
    );
    const at = (arm: ArmSummary): Point => [x(arm.overReflection!.value), y(arm.reflection!.value)];
    const marked = (arm: ArmSummary, shape: string): string =>
      mark(
        markOf(summary, arm, `fixes ${describe(arm.reflection!)}, breaks ${describe(arm.overReflection!)}`),
        shape,
      );
    const lines = [...curves, ...prompted.map((arm) => [arm])].map((arms) => arms.map(at));
    const label = labeller(labelArea, lines);
    const tied = (arms: ArmSummary[]): ArmSummary[][] =>
      groups(arms, (arm) => String(ratesOf(arm))).map(([, same]) => same);
    const colourOf = (arm: ArmSummary): string =>
      strokes[curves.findIndex((arms) => arms.includes(arm))]?.stroke ?? theme.bad;
    const across = all.map((arm): Bar => {
      const { low, high } = arm.overReflection!;
      return { at: at(arm)[1], from: x(low), to: x(high), colour: colourOf(arm) };
    });
    const up = all.map((arm): Bar => {
      const { low, high } = arm.reflection!;
      return { at: at(arm)[0], from: y(high), to: y(low), colour: colourOf(arm) };
    });
    const dotsOf = (arms: ArmSummary[], curve: number): string[] =>
      arms.map((arm) => {
        const above = [prompted, ...curves.slice(0, curve)].filter((others) =>
          others.some((other) => !isLine([ratesOf(other), ratesOf(arm)])),
        );
        const isUnderDiamond = above.includes(prompted);
        const radius = radiusOf(curve) + STEP_ASIDE * above.length + (isUnderDiamond ? 1 : 0);
        return marked(arm, dot(at(arm), strokes[curve]!.stroke, theme, radius));
      });
    const body = [
      axes,
      ...sideBySide(across).map((bar) => drawBar(bar, 'across')),
      ...sideBySide(up).map((bar) => drawBar(bar, 'up')),
      ...curves
        .flatMap((arms, curve) => (hasLine[curve] ? [polyline(arms.map(at), strokes[curve]!)] : []))
        .reverse(),
      ...curves.map(dotsOf).reverse().flat(),
      ...prompted.map((arm) => marked(arm, promptedMarker(at(arm)))),
      ...tied(curves[0]!).map((arms) =>
        label(at(arms[0]!), `α = ${[...new Set(arms.map(({ settings }) => settings.alpha))].join(', ')}`, {
          fill: theme.accent,
        }),
      ),
      ...prompted.map((arm) => label(at(arm), arm.method.label, { fill: theme.bad })),
    ];
    return {
      id: `trade-off-layer-${layer}`,
      title: `Answers fixed against answers broken, at ${describeLayers(curves[0]![0]!.settings)}`,
      caption: `Up and to the left is better. ${hasLine.includes(true) ? 'Lines follow α; crosses' : 'Crosses'} are 95% intervals. No answer counts as not right. ${captionOf(summary)}`,
      width,
      height,
      body,
      data: all.map((arm) => dataOf(summary, arm)),
    };
  });
}
