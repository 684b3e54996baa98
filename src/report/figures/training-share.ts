import { groups } from 'd3-array';
import { modelKey } from '../../core/model-info.ts';
import { captionOf, MEASURE_NAMES } from '../caption.ts';
import type { ArmSummary } from '../metrics.ts';
import type { Analysis } from '../report.ts';
import {
  band,
  columnsOf,
  curveStroke,
  describeEstimate,
  dot,
  isLine,
  plot,
  type Point,
  polyline,
  seriesKey,
} from './plot.ts';
import { markOf } from './steering.ts';
import { figure, type Figure, type Look } from './svg.ts';

interface Sample {
  analysis: Analysis;
  arm: ArmSummary;
  share: number;
}

/** Studies that differ only in the share of the pairs that their trigger was trained on. */
export function shareSeries(studies: readonly Analysis[]): Analysis[][] {
  const shareOf = ({ study }: Analysis): number => study.header.trigger!.share;
  const models = studies.map(({ study }) => study.header.model);
  const alike = groups(
    studies.filter(({ study }) => study.header.trigger && study.header.plan.type === 'methods'),
    ({ study: { header } }) => {
      const { datasets, encoder, route } = header.trigger!;
      const settings = { ...header.settings, method: undefined, source: undefined };
      return JSON.stringify([
        header.dataset.fingerprint,
        modelKey(header.model, models),
        settings,
        datasets,
        encoder,
        route,
      ]);
    },
  );
  return alike
    .map(([, series]) => series.sort((a, b) => shareOf(a) - shareOf(b)))
    .filter((series) => new Set(series.map(shareOf)).size > 1);
}

/** The score against the share of training data, with a line for each source of Δ. `vanilla` stands at 0. */
export function trainingShareFigure(series: readonly Analysis[], look: Look): Figure | undefined {
  const samples = series.flatMap((analysis) =>
    analysis.arms
      .filter(({ score }) => score)
      .map((arm) => ({ analysis, arm, share: analysis.study.header.trigger!.share })),
  );
  const unsteered = samples.find(({ arm }) => arm.method.baseline);
  const start: Sample[] = unsteered ? [{ ...unsteered, share: 0 }] : [];
  const steered = samples.filter(
    ({ arm: { method, settings } }) => method.steers && !/pair|vector/.test(settings.source),
  );
  const curves = groups(steered, ({ arm }) => `${arm.settings.method} (${arm.settings.source})`);
  if (curves.length === 0) return undefined;
  const { measure } = series[0]!;
  const all = [...start, ...steered];

  return figure(look, ({ theme, mark }) => {
    const strokes = curves.map((_, at) => curveStroke(theme, at, `${2 * at + 1} 3`));
    const frame = plot(
      look,
      { label: 'Share of the training pairs (%)', share: true, values: [0, 1] },
      {
        label: `${MEASURE_NAMES[measure]} (%)`,
        share: true,
        values: all.flatMap(({ arm }) => [arm.score!.low, arm.score!.high]),
      },
      [
        ...curves.map(([name, points], at) =>
          seriesKey(name, {
            stroke: isLine([...start, ...points].map(({ share, arm }) => [share, arm.score!.value]))
              ? strokes[at]
              : undefined,
            marker: (point) => dot(point, strokes[at]!.stroke, theme),
          }),
        ),
        ...start.map(({ arm }) => seriesKey(arm.name, { marker: (point) => dot(point, theme.ink, theme) })),
      ],
    );
    const place = ({ share, arm }: Sample): Point => [frame.x(share), frame.y(arm.score!.value)];
    const marked = (sample: Sample, colour: string): string =>
      mark(
        markOf(sample.analysis, sample.arm, describeEstimate(sample.arm.score!)),
        dot(place(sample), colour, theme),
      );
    return {
      id: 'training-share',
      title: `${MEASURE_NAMES[measure]} by share of the training data`,
      caption:
        `The band is the first line's 95% interval${unsteered ? ', and the point at 0 is the unsteered model' : ''}. ` +
        series.map((analysis) => captionOf(analysis)).join(' '),
      width: frame.width,
      height: frame.height,
      body: [
        frame.axes,
        band(
          frame,
          [...start, ...curves[0]![1]].map(({ share, arm }) => [share, arm.score!]),
          theme.accent,
        ),
        ...curves.map(([, points], at) => polyline([...start, ...points].map(place), strokes[at]!)),
        ...curves.flatMap(([, points], at) => points.map((sample) => marked(sample, strokes[at]!.stroke))),
        ...start.map((sample) => marked(sample, theme.ink)),
      ],
      data: all.map(({ analysis, arm, share }) => ({
        method: arm.name,
        share,
        pairs: share === 0 ? 0 : analysis.study.header.trigger!.trained,
        ...columnsOf(measure, arm.score),
        n: arm.score!.n,
      })),
    };
  });
}
