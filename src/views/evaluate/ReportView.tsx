import { groups } from 'd3-array';
import { type ReactNode, useMemo, useState } from 'react';
import { messageOf } from '../../core/errors.ts';
import type { Study } from '../../eval/study.ts';
import { exportReport } from '../../report/export.ts';
import { scoresFigure } from '../../report/figures/scores.ts';
import { sideBySideHeatmaps } from '../../report/figures/steering.ts';
import { shareSeries, trainingShareFigure } from '../../report/figures/training-share.ts';
import { buildReport, type Report } from '../../report/report.ts';
import type { TableId } from '../../report/table.ts';
import { exportTidyTable, focusLog } from '../../state/evaluate/logs.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { ExportMenu } from './ExportMenu.tsx';
import { FigureCard } from './FigureCard.tsx';
import { describePlan } from './LogList.tsx';
import { StudyView } from './StudyView.tsx';
import { TableCard, tableExports } from './TableCard.tsx';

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

const TIDY_EXPORTS = [
  ['Every run, as CSV', 'runs', 'csv'],
  ['Every run, as Parquet', 'runs', 'parquet'],
  ['Every token, as CSV', 'tokens', 'csv'],
  ['Every token, as Parquet', 'tokens', 'parquet'],
] as const;

function ReportExport({ report, paths }: { report: Report; paths: string[] }): ReactNode {
  const logs = report.studies.map(({ name }, at) => ({ name, path: paths[at]! }));
  const exports = [
    ...tableExports('report', report.tables).map((entry) => ({
      ...entry,
      label: `All tables, as ${entry.label}`,
    })),
    { label: 'All tables, as JSON', file: 'report.json', content: () => exportReport(report, 'json') },
    ...TIDY_EXPORTS.map(([label, table, format]) => ({
      label,
      file: `${table}.${format}`,
      content: () => exportTidyTable(logs, table, format),
    })),
  ];
  return <ExportMenu subject="the report" label="Export" exports={exports} />;
}

/** A log from elsewhere can ask for more than a report allows, and the list of logs must stay usable. */
function tryReport(studies: Study[], budget?: number): Report | string {
  try {
    // A report tells like logs apart by their files, whose stored names say nothing to a reader.
    const named = studies.map((study) => ({ ...study, files: [describePlan(study.header)] }));
    return buildReport(named, { budget });
  } catch (error) {
    return messageOf(error);
  }
}

interface Props {
  /** At least one, and a path for each. */
  studies: Study[];
  paths: string[];
  /** Of several logs, the one whose details are open. */
  focus?: string;
  /** Beside the heading. */
  badge?: ReactNode;
  /** Below the heading. */
  children?: ReactNode;
}

export function ReportView({ studies, paths, focus, badge, children }: Props): ReactNode {
  // A budget belongs to the logs that it was typed for.
  const [budgets, setBudgets] = useState<Record<string, number | undefined>>({});
  const budget = budgets[paths.join()];
  const setBudget = (value?: number): void => setBudgets({ [paths.join()]: value });
  const report = useMemo(() => tryReport(studies, budget), [studies, budget]);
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
        <p className="provenance-tip">
          Click an underlined figure to {header.withoutText ? 'see the grades' : 'read the answers'} behind
          it.
        </p>
        <ReportExport report={report} paths={paths} />
      </div>
      {children}
      {several && (
        <>
          <SideBySide report={report} />
          <div className="row results-head" role="group" aria-label="The log in detail">
            <h2>In detail</h2>
            {report.studies.map(({ id, name }) => (
              <Button key={id} small aria-pressed={id === at} onClick={() => focusLog(paths[id]!)}>
                {name}
              </Button>
            ))}
          </div>
        </>
      )}
      <StudyView
        key={paths[at]}
        analysis={analysis}
        path={paths[at]!}
        tables={report.tables.filter(({ studyId }) => studyId === at)}
        budget={
          header.plan.type !== 'methods' && (
            <Budget key={paths.join()} value={budget} logged={header.plan.budget} onChange={setBudget} />
          )
        }
      />
    </>
  );
}
