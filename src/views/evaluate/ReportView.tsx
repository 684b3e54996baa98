import { useShallow } from 'zustand/react/shallow';
import { groups } from 'd3-array';
import { type ReactNode, useMemo, useState } from 'react';
import { messageOf } from '../../core/errors.ts';
import type { Study } from '../../eval/study.ts';
import { scoresFigure } from '../../report/figures/scores.ts';
import { sideBySideHeatmaps } from '../../report/figures/steering.ts';
import { shareSeries, trainingShareFigure } from '../../report/figures/training-share.ts';
import { buildReport, type Report } from '../../report/report.ts';
import type { TableId } from '../../report/table.ts';
import { focusLog, setBudget, useLogs } from '../../state/evaluate/logs.ts';
import { useView } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { ExportSection } from './ExportSection.tsx';
import { FigureCard } from './FigureCard.tsx';
import { describePlan } from './LogList.tsx';
import { StudyView } from './StudyView.tsx';
import { TableCard } from './TableCard.tsx';

interface BudgetProps {
  value?: number;
  /** What the log itself asks for. */
  logged?: number;
  onChange: (value?: number) => void;
}

/** The most that a sweep's chosen setting may cost. */
function Budget({ value, logged, onChange }: BudgetProps): ReactNode {
  return (
    <label className="row budget">
      Choose the best setting within
      <input
        type="number"
        className="input number"
        min={1}
        step="any"
        placeholder={String(logged ?? 'any')}
        defaultValue={value}
        onChange={({ target: { valueAsNumber } }) => onChange(valueAsNumber > 0 ? valueAsNumber : undefined)}
      />
      tokens per question
    </label>
  );
}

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
function SideBySide({ report: { studies, tables } }: { report: Report }): ReactNode {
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

/** A log from elsewhere can ask for more than a report allows, and the list of logs must stay usable. */
function tryReport(studies: Study[], names: (string | undefined)[], budget?: number): Report | string {
  try {
    // A report tells like logs apart by their files, whose stored names say nothing to a reader.
    const named = studies.map((study, at) => ({
      ...study,
      header: { ...study.header, label: (names[at] ?? study.header.label) || undefined },
      files: [describePlan(study.header)],
    }));
    return buildReport(named, { budget });
  } catch (error) {
    return messageOf(error);
  }
}

interface Props {
  /** At least one, and a path for each. */
  studies: Study[];
  paths: string[];
  /** Beside the heading. */
  badge?: ReactNode;
  /** Below the heading. */
  children?: ReactNode;
}

export function ReportView({ studies, paths, badge, children }: Props): ReactNode {
  const section = useView((view) => view.section);
  const focus = useLogs((logs) => logs.focus);
  const budget = useLogs(({ budgets }) => budgets[paths.join()]);
  const names = useLogs(
    useShallow(({ listed }) => paths.map((path) => listed.find((log) => log.path === path)?.name)),
  );
  const report = useMemo(() => tryReport(studies, names, budget), [studies, names, budget]);
  if (typeof report === 'string') return <FailureNotice failure={{ code: 'bad-input', message: report }} />;

  const at = Math.max(0, paths.indexOf(focus!));
  const analysis = report.studies[at]!;
  const { header } = analysis.study;
  const several = studies.length > 1;
  return (
    <>
      <div className="row results-head">
        <h2>{several ? `${studies.length} logs side by side` : analysis.name}</h2>
        {badge}
        {section !== 'export' && section !== 'questions' && (
          <p className="provenance-tip">
            Click an underlined figure to {header.withoutText ? 'see the grades' : 'read the answers'} behind
            it.
          </p>
        )}
      </div>
      {section === 'result' && children}
      {several && section === 'result' && <SideBySide report={report} />}
      {several && section !== 'export' && (
        <div className="row results-head" role="group" aria-label="The log in detail">
          <h2>In detail</h2>
          {report.studies.map(({ id, name }) => (
            <Button key={id} small aria-pressed={id === at} onClick={() => focusLog(paths[id]!)}>
              {name}
            </Button>
          ))}
        </div>
      )}
      {section === 'export' ? (
        <ExportSection {...{ report, paths }} />
      ) : (
        <StudyView
          key={paths[at]}
          {...{ analysis, section }}
          path={paths[at]!}
          tables={report.tables.filter(({ studyId }) => studyId === at)}
          budget={
            header.plan.type !== 'methods' && (
              <Budget
                key={paths.join()}
                value={budget}
                logged={header.plan.budget}
                onChange={(to) => setBudget(paths, to)}
              />
            )
          }
        />
      )}
    </>
  );
}
