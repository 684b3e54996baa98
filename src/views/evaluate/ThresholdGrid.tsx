import { type ReactNode, useMemo } from 'react';
import { DEFAULT_WINDOWS } from '../../eval/plans.ts';
import { thresholdHeatmap } from '../../report/figures/thresholds.ts';
import type { Mark } from '../../report/figures/svg.ts';
import type { Analysis } from '../../report/report.ts';
import { thresholdSweep } from '../../report/thresholds.ts';
import { slide } from '../../state/evaluate/inspect.ts';
import { type Draw, FigureCard } from './FigureCard.tsx';

/** A sweep's own grid, or the usual one where a single critique serves every cell. */
export function ThresholdGrid({ analysis, path }: { analysis: Analysis; path: string }): ReactNode {
  const draw = useMemo((): Draw => {
    const isFree = analysis.study.header.settings.halt === 'end';
    const sweep =
      analysis.thresholds ??
      (isFree ? thresholdSweep(analysis, { windows: DEFAULT_WINDOWS, taus: [] }) : undefined);
    return (look) => sweep && thresholdHeatmap(analysis, sweep, look);
  }, [analysis]);
  const follow = ({ trace: { threshold } }: Mark): void => threshold && slide(path, threshold);
  return (
    <FigureCard
      draw={draw}
      className="heat"
      onMark={follow}
      note="Score in percent, over mean tokens per question. The outlined setting was chosen on half of the questions. A cell moves the sliders."
    />
  );
}
