import { groups } from 'd3-array';
import { sortedValues } from '../../core/values.ts';
import { sweptMethod } from '../../eval/format.ts';
import { steeredArms } from '../metrics.ts';
import type { Analysis, Report } from '../report.ts';
import { frontier } from '../thresholds.ts';
import { costFigure } from './cost.ts';
import { riskFigure } from './risk.ts';
import { DOSE_METRICS, doseFigure } from './dose.ts';
import { scoresFigure } from './scores.ts';
import { HEAT_METRICS, sideBySideHeatmaps, steeringHeatmap } from './steering.ts';
import type { Figure, Look } from './svg.ts';
import { frontierFigure, thresholdHeatmap } from './thresholds.ts';
import { tradeOffFigure } from './trade-off.ts';
import { shareSeries, trainingShareFigure } from './training-share.ts';
import { transitionsFigure } from './transitions.ts';

function ownFrontier(analysis: Analysis, look: Look): Figure | undefined {
  const { thresholds, budget, replay } = analysis;
  const { study } = replay;
  const { settings } = study.header;
  const window = thresholds?.chosen?.window ?? thresholds?.windows[0] ?? settings.window;
  const wasRun = analysis.arms.some((arm) => arm.settings.method === sweptMethod(study.header));
  const ringedTau = thresholds?.chosen?.tau ?? (wasRun ? settings.tau : null);
  const curve = frontier(replay, window, [
    ...(thresholds?.taus ?? []),
    ...(ringedTau === null ? [] : [ringedTau]),
  ]);
  const current = curve.points.find(({ threshold }) => threshold.tau === ringedTau);
  return frontierFigure(replay, curve, { current, budget }, look);
}

/** Every figure that a study allows. */
function studyFigures(analysis: Analysis, look: Look): Figure[] {
  const { thresholds, study } = analysis;
  const isGrid = study.header.plan.type === 'steering';
  const steered = steeredArms(analysis);
  const layers = sortedValues(steered.flat().map(({ settings }) => settings.layer));
  return [
    isGrid ? undefined : scoresFigure([analysis], look),
    transitionsFigure(analysis, look),
    thresholds && thresholdHeatmap(analysis.replay, thresholds, look),
    ownFrontier(analysis, look),
    ...(isGrid ? steered.filter((arms, at) => at === 0 || arms.length > 1) : []).flatMap((arms) =>
      HEAT_METRICS.map((metric) => steeringHeatmap(analysis, arms, metric, look)),
    ),
    ...layers.map((layer) => tradeOffFigure(analysis, layer, look)),
    ...layers.flatMap((layer) => DOSE_METRICS.map((metric) => doseFigure(analysis, layer, metric, look))),
    costFigure(analysis, look),
    riskFigure(analysis, look),
  ].filter((figure) => figure !== undefined);
}

/** With several studies, an id starts with the position and name of its study, so that no two are equal. */
export function reportFigures({ studies }: Report, look: Look = {}): Figure[] {
  if (studies.length === 1) return studyFigures(studies[0]!, look);
  const named = ({ id }: Analysis, name: string, figure: Figure): Figure => {
    const slug = name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 60)
      .replace(/^-|-$/g, '');
    return { ...figure, subject: name, id: `${id + 1}-${slug}-${figure.id}` };
  };
  const comparisons = groups(studies, ({ study }) => study.header.dataset.fingerprint).flatMap(([, same]) => {
    const figure = same.length > 1 && scoresFigure(same, look);
    return figure ? [named(same[0]!, same[0]!.study.header.dataset.name, figure)] : [];
  });
  const shares = shareSeries(studies).flatMap((series) => {
    const figure = trainingShareFigure(series, look);
    return figure ? [named(series[0]!, series[0]!.study.header.dataset.name, figure)] : [];
  });
  const heatmaps = sideBySideHeatmaps(studies, look);
  return [
    ...studies.flatMap((analysis) =>
      studyFigures(analysis, look).map((figure) => named(analysis, analysis.name, figure)),
    ),
    ...comparisons,
    ...shares,
    ...(heatmaps ? [heatmaps] : []),
  ];
}
