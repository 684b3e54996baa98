import { groups } from 'd3-array';
import { type ReactNode, useState } from 'react';
import { scoresFigure } from '../../report/figures/scores.ts';
import { sideBySideHeatmaps } from '../../report/figures/steering.ts';
import { shareSeries, trainingShareFigure } from '../../report/figures/training-share.ts';
import type { Report } from '../../report/report.ts';
import type { TableId } from '../../report/table.ts';
import { Button } from '../controls/Button.tsx';
import { FigureCard } from './FigureCard.tsx';
import { TableCard } from './TableCard.tsx';

const SHORT_TITLES: Partial<Record<TableId, string>> = {
  overview: 'Scores',
  'overview-no-answer': 'No answer',
  'overview-reflection': 'Reflection rate',
  'overview-over-reflection': 'Over-reflection rate',
  'overview-fired': 'Trigger rate',
  'overview-tokens': 'Tokens per question',
  'before-after': 'Before and after',
};

/** What spans several logs: one of their tables at a time, and their figures. */
export function SideBySide({ report: { studies, tables } }: { report: Report }): ReactNode {
  const [picked, setPicked] = useState<string>();
  const spanning = tables.filter(({ studyId }) => studyId === undefined);
  const table = spanning.find(({ id }) => id === picked) ?? spanning[0];
  const compared = groups(studies, ({ study }) => study.header.dataset.fingerprint).filter(
    ([, same]) => same.length > 1,
  );
  return (
    <>
      <div className="row" role="group" aria-label="Tables over all logs">
        {spanning.map(({ id, title }) => (
          <Button key={id} small aria-pressed={id === table!.id} onClick={() => setPicked(id)}>
            {SHORT_TITLES[id] ?? title}
          </Button>
        ))}
      </div>
      {table && <TableCard table={table} />}
      <FigureCard
        className="heat"
        draw={(look) => sideBySideHeatmaps(studies, look)}
        note="Each panel has its own colour scale."
      />
      {compared.map(([key, same]) => (
        <FigureCard
          key={key}
          subject={`on ${same[0]!.dataset}`}
          draw={(look) => scoresFigure(same, look)}
          note="Bars are 95% intervals."
        />
      ))}
      {shareSeries(studies).map((series) => (
        <FigureCard
          key={series[0]!.id}
          subject={`on ${series[0]!.dataset}`}
          draw={(look) => trainingShareFigure(series, look)}
        />
      ))}
    </>
  );
}
