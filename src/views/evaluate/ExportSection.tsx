import { Download } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { exportReport } from '../../report/export.ts';
import { reportFigures } from '../../report/figures/figures.ts';
import type { Report } from '../../report/report.ts';
import { exportTidyTable, isRecordedLog } from '../../state/evaluate/logs.ts';
import { Button } from '../controls/elements.tsx';
import { type Export, saveExport } from './ExportMenu.tsx';
import { logExport } from './LogList.tsx';
import { tableExports } from './TableCard.tsx';

const TIDY_EXPORTS = [
  ['Every run, as CSV', 'runs', 'csv'],
  ['Every run, as Parquet', 'runs', 'parquet'],
  ['Every token, as CSV', 'tokens', 'csv'],
  ['Every token, as Parquet', 'tokens', 'parquet'],
] as const;

function Exports({ title, hint, exports }: { title: string; hint: string; exports: Export[] }): ReactNode {
  return (
    exports.length > 0 && (
      <section className="card panel" aria-label={title}>
        <div>
          <h3>{title}</h3>
          <p className="hint">{hint}</p>
        </div>
        <div className="row">
          {exports.map((entry, at) => (
            <Button key={at} onClick={() => void saveExport(entry)}>
              <Download aria-hidden /> {entry.label}
            </Button>
          ))}
        </div>
      </section>
    )
  );
}

/** All that can be taken away of the logs on screen. */
export function ExportSection({ report, paths }: { report: Report; paths: string[] }): ReactNode {
  const logs = report.studies.map(({ name }, at) => ({ name, path: paths[at]! }));
  const figures = useMemo(() => reportFigures(report), [report]);
  return (
    <>
      <Exports
        title="For a paper"
        hint="Every table, with its caption and intervals. Each card also has a menu for itself alone."
        exports={[
          ...tableExports('report', report.tables),
          { label: 'JSON', file: 'report.json', content: () => exportReport(report, 'json') },
        ].map((entry) => ({ ...entry, label: `All tables, as ${entry.label}` }))}
      />
      <Exports
        title="Figures"
        hint="As SVG, with their captions and data, in a paper’s colours."
        exports={figures.map(({ id, title, subject, svg }) => ({
          label: subject ? `${title}: ${subject}` : title,
          file: `${id}.svg`,
          content: () => `${svg}\n`,
        }))}
      />
      <Exports
        title="For a notebook"
        hint="One row for each run or token."
        exports={TIDY_EXPORTS.map(([label, table, format]) => ({
          label,
          file: `${table}.${format}`,
          content: () => exportTidyTable(logs, table, format),
        }))}
      />
      <Exports
        title="For a colleague"
        hint="The log itself, which opens when it is dropped on this page, and which the companion reads."
        exports={logs
          .filter(({ path }) => !isRecordedLog(path))
          .map(({ name, path }) => logExport(path, name))}
      />
    </>
  );
}
