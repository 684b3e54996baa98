import type { ReactNode } from 'react';
import { scoresFigure } from '../../experiments/figures/scores.ts';
import { transitionsFigure } from '../../experiments/figures/transitions.ts';
import { captionOf } from '../../experiments/report/caption.ts';
import type { Analysis } from '../../experiments/report/report.ts';
import { kindOf } from '../../experiments/report/scores.ts';
import type { Table } from '../../experiments/report/table.ts';
import { canResume, resumeEvaluation, useEvaluation } from '../../state/evaluate/run.ts';
import { Notice } from '../controls/Notice.tsx';
import { FigureCard } from './FigureCard.tsx';
import { StartButton } from './StartButton.tsx';
import { SteeringGrid, TradeOff } from './SteeringFigures.tsx';
import { TableCard } from './TableCard.tsx';
import { ThresholdExplorer, ThresholdGrid } from './ThresholdExplorer.tsx';

interface Props {
  analysis: Analysis;
  path: string;
  tables: Table[];
  /** A sweep's control, which stands above its chosen setting. */
  budget: ReactNode;
}

function Unfinished({ analysis: { study, counts }, path }: Pick<Props, 'analysis' | 'path'>): ReactNode {
  const running = useEvaluation((state) => state.path === path);
  const finished = counts.done + counts.failed;
  if (running || finished >= counts.planned) return null;
  const resume = canResume(study) && (
    <StartButton
      small
      label="Resume"
      kind={kindOf(study)}
      model={study.header.model}
      onStart={() => resumeEvaluation(path)}
    />
  );
  return (
    <Notice action={resume}>
      This log holds {finished} of its {counts.planned} runs.{' '}
      {!resume &&
        (study.header.withoutText
          ? 'It was saved without its questions.'
          : 'Open it together with its other shards.')}
    </Notice>
  );
}

/** One log: its headline, its figures, and then every other table. */
export function StudyView({ analysis, path, tables, budget }: Props): ReactNode {
  const { study, compared, arms, counts } = analysis;
  const { type } = study.header.plan;
  const headline = type === 'methods' ? 'results' : 'choice';
  const cards = (keep: (table: Table) => boolean): ReactNode =>
    tables.filter(keep).map((table) => <TableCard key={table.id} table={table} />);
  const firstError = arms.flatMap(({ failures, results }) => results.get(failures[0]!)?.error ?? [])[0];
  const hasDrafts = study.drafts.size > 0 && type !== 'steering';
  return (
    <>
      <p className="hint number caption">{captionOf(analysis)}</p>
      <Unfinished {...{ analysis, path }} />
      {firstError && (
        <Notice>
          {counts.failed} {counts.failed === 1 ? 'run' : 'runs'} failed. The first: {firstError}
        </Notice>
      )}
      {type === 'methods' && cards(({ id }) => id === headline)}
      {compared.length > 0 && (
        <>
          {type === 'thresholds' && <ThresholdExplorer {...{ analysis, path }} />}
          <div className="figure-grid">
            {type === 'steering' && <SteeringGrid analysis={analysis} />}
            {type !== 'steering' && (
              <FigureCard draw={(look) => scoresFigure([analysis], look)} note="Bars are 95% intervals." />
            )}
            {type === 'thresholds' && <ThresholdGrid {...{ analysis, path }} />}
            {type !== 'steering' && (
              <FigureCard
                draw={(look) => transitionsFigure(analysis, look)}
                note="Questions by their answer before and after reflection."
              />
            )}
            {type === 'methods' && hasDrafts && <ThresholdGrid {...{ analysis, path }} />}
            <TradeOff analysis={analysis} />
          </div>
          {type === 'methods' && hasDrafts && <ThresholdExplorer {...{ analysis, path }} />}
          {budget}
          {type !== 'methods' && cards(({ id }) => id === headline)}
          {type === 'steering' && <FigureCard draw={(look) => transitionsFigure(analysis, look)} />}
          {cards(({ id }) => id !== headline)}
        </>
      )}
      {compared.length === 0 && !firstError && (
        <div className="placeholder">
          <p>Figures appear once every method has finished a question.</p>
        </div>
      )}
    </>
  );
}
