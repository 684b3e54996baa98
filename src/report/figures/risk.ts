import { range } from 'd3-array';
import { captionOf } from '../caption.ts';
import type { Analysis } from '../report.ts';
import { LENGTH } from '../signals.ts';
import { riskCurve } from '../stats/risk.ts';
import { plot, type Point, polyline, seriesKey } from './plot.ts';
import { type Attributes, type Figure, figure, type Look } from './svg.ts';

const MOST_POINTS = 200;
const DASHES = [undefined, '7 3', '2 2'];

/** For each signal, the share of wrong drafts among those that it is surest of. */
export function riskFigure(analysis: Analysis, look: Look): Figure | undefined {
  if (!analysis.signals || analysis.signals.fault) return undefined;
  const { signals, among, wrong } = analysis.signals;
  const steps = Math.min(among.length, MOST_POINTS);
  const counts = range(1, steps + 1).map((step) => Math.round((step * among.length) / steps));
  const curves = signals.map(({ name, drafts }) => {
    const risks = riskCurve(drafts);
    return { name, points: counts.map((count): Point => [count / among.length, risks[count - 1]!]) };
  });
  const chance = wrong.length / among.length;
  return figure(look, ({ theme }) => {
    const colours = [theme.accent, theme.bad, ...theme.others];
    const strokes = curves.map(({ name }, at): Attributes =>
      name === LENGTH
        ? { stroke: theme.ink, 'stroke-width': 1 }
        : {
            stroke: colours[at % colours.length],
            'stroke-width': 2,
            'stroke-dasharray': DASHES[at % DASHES.length],
          },
    );
    const dotted = { stroke: theme.ink, 'stroke-dasharray': '1 3' };
    const { x, y, axes, width, height } = plot(
      look,
      { label: 'Coverage: the surest drafts (% of all)', share: true, values: [0, 1] },
      {
        label: 'Risk: wrong among them (%)',
        share: true,
        values: [0, ...curves.flatMap(({ points }) => points.map(([, risk]) => risk))],
      },
      [
        ...curves.map(({ name }, at) => seriesKey(name, { stroke: strokes[at] })),
        seriesKey('chance', { stroke: dotted }),
      ],
    );
    const placed = (points: Point[]): Point[] => points.map(([coverage, risk]) => [x(coverage), y(risk)]);
    return {
      id: 'risk-coverage',
      title: 'Risk against coverage',
      caption: `Lower is better. The left end rests on few drafts. ${captionOf(analysis, among)}`,
      ...{ width, height },
      body: [
        axes,
        polyline(
          placed([
            [0, chance],
            [1, chance],
          ]),
          dotted,
        ),
        ...curves.map(({ points }, at) => polyline(placed(points), strokes[at]!)),
      ],
      data: curves.flatMap(({ name, points }) =>
        points.map(([coverage, risk]) => ({ signal: name, coverage, risk })),
      ),
    };
  });
}
