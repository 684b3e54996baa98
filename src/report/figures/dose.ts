import { captionOf, MEASURE_NAMES } from '../caption.ts';
import { type Dose, doseResponse } from '../dose.ts';
import type { Summary } from '../metrics.ts';
import {
  band,
  columnsOf,
  curveStroke,
  describeEstimate,
  dot,
  plot,
  type Point,
  polyline,
  seriesKey,
} from './plot.ts';
import { dataOf, markOf } from './steering.ts';
import { figure, type Figure, type Look } from './svg.ts';

export const DOSE_METRICS = ['markers', 'length', 'score'] as const;
export type DoseMetric = (typeof DOSE_METRICS)[number];

/** Markers, length or score against α at one layer, with a line for each source of Δ. */
export function doseFigure(
  summary: Summary,
  layer: number,
  metric: DoseMetric,
  look: Look,
): Figure | undefined {
  const { unsteered, layers } = doseResponse(summary);
  const found = layers.find((each) => each.layer === layer);
  const curves = found?.curves.filter((doses) => doses.every((dose) => dose[metric])) ?? [];
  if (!curves.some((doses) => doses.length > 1)) return undefined;
  const start = unsteered?.[metric] && !curves.flat().includes(unsteered) ? [unsteered] : [];
  const lines = curves.map((doses) =>
    [...doses, ...(doses.some(({ alpha }) => alpha === 0) ? [] : start)].sort((a, b) => a.alpha - b.alpha),
  );
  const all = [...start, ...curves.flat()];
  const share = metric === 'score';
  const name = {
    markers: 'Markers per run',
    length: 'Thinking tokens',
    score: MEASURE_NAMES[summary.measure],
  }[metric];

  return figure(look, ({ theme, mark }) => {
    const strokes = curves.map((_, at) => curveStroke(theme, at, '5 3'));
    const frame = plot(
      look,
      { label: 'Strength α', values: all.map(({ alpha }) => alpha) },
      { label: share ? `${name} (%)` : name, share, values: [0, ...all.map((dose) => dose[metric]!.high)] },
      [
        ...curves.map(([first], at) =>
          seriesKey(first!.arm.settings.source, {
            stroke: strokes[at],
            marker: (point) => dot(point, strokes[at]!.stroke, theme),
          }),
        ),
        ...start.map(() => seriesKey('unsteered', { marker: (point) => dot(point, theme.ink, theme) })),
      ],
    );
    const place = (dose: Dose): Point => [frame.x(dose.alpha), frame.y(dose[metric]!.value)];
    const marked = (dose: Dose, colour: string): string => {
      const words = share
        ? describeEstimate(dose.score!)
        : `${dose[metric]!.value.toFixed(1)} ${name.toLowerCase()}`;
      return mark(markOf(summary, dose.arm, words), dot(place(dose), colour, theme));
    };
    return {
      id: `dose-${share ? summary.measure : metric}-layer-${layer}`,
      title: `${name} against α, at ${found!.name}`,
      caption: `Bands are 95% intervals. ${captionOf(summary)}`,
      width: frame.width,
      height: frame.height,
      body: [
        frame.axes,
        ...lines.map((doses, at) =>
          band(
            frame,
            doses.map((dose) => [dose.alpha, dose[metric]!]),
            strokes[at]!.stroke,
          ),
        ),
        ...lines.map((doses, at) => polyline(doses.map(place), strokes[at]!)).reverse(),
        ...curves.flatMap((doses, at) => doses.map((dose) => marked(dose, strokes[at]!.stroke))).reverse(),
        ...start.map((dose) => marked(dose, theme.ink)),
      ],
      data: all.map(({ arm, markers, length }) => ({
        ...dataOf(summary, arm),
        ...columnsOf('markers', markers),
        ...columnsOf('thinking_tokens', length),
      })),
    };
  });
}
