import { max, sum } from 'd3-array';
import { captionOf } from '../caption.ts';
import { steeredArms } from '../metrics.ts';
import type { Analysis } from '../report.ts';
import { percent } from '../table.ts';
import { dataOf, drawSteering, LOOPING_NOTE } from './steering.ts';
import { figure, type Figure, type Look, MIDDLE, tag, text } from './svg.ts';

const HEADING = 38;

/** The score heatmaps of several layer × α sweeps in a row, each for its first source of Δ. */
export function sideBySideHeatmaps(studies: readonly Analysis[], look: Look = {}): Figure | undefined {
  const grids = studies.flatMap((analysis) => {
    const [arms] = analysis.study.header.plan.type === 'steering' ? steeredArms(analysis) : [];
    return arms?.some(({ score }) => score) ? [{ analysis, arms }] : [];
  });
  if (grids.length < 2) return undefined;
  const systems = new Set(grids.map(({ analysis }) => analysis.system));

  return figure(look, (pen) => {
    const panels = grids.map(({ analysis, arms }) => drawSteering(pen, analysis, arms, 'score'));
    const body = panels.map(({ body: shapes, width }, at) => {
      const { dataset, system, arms } = grids[at]!.analysis;
      const unsteered = arms.find(({ method }) => method.baseline)?.score;
      const details = [
        systems.size > 1 && system,
        unsteered && `without steering, ${percent(unsteered.value)}`,
      ];
      return tag(
        'g',
        { transform: `translate(${sum(panels.slice(0, at), (panel) => panel.width)} ${HEADING})` },
        text(width / 2, -20, dataset, { ...MIDDLE, 'font-weight': 'bold' }),
        text(width / 2, -4, details.filter(Boolean).join('; '), {
          ...MIDDLE,
          'font-size': 10,
          fill: pen.theme.faint,
        }),
        ...shapes,
      );
    });
    return {
      id: 'steering-side-by-side',
      title: 'Scores by layer and α',
      caption: `Each panel has its own colour scale. ${LOOPING_NOTE} ${grids.map(({ analysis }) => captionOf(analysis)).join(' ')}`,
      width: sum(panels, ({ width }) => width),
      height: HEADING + max(panels, ({ height }) => height)!,
      body,
      data: grids.flatMap(({ analysis, arms }) =>
        arms.map((arm) => ({
          model: analysis.system,
          dataset: analysis.dataset,
          ...dataOf(analysis, arm),
        })),
      ),
    };
  });
}
