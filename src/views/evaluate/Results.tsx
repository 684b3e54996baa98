import { memo, type ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { importTask, logsTask, useLogs } from '../../state/evaluate/logs.ts';
import { evaluateTask, useEvaluation } from '../../state/evaluate/run.ts';
import { Badge } from '../controls/Badge.tsx';
import { Notice } from '../controls/Notice.tsx';
import { RecordedRun } from './RecordedRun.tsx';
import { ReportView } from './ReportView.tsx';
import { Welcome } from './Welcome.tsx';

function NoLog(): ReactNode {
  const awaited = useLogs(({ shown }) => shown.length > 0);
  const reading = logsTask.useState((task) => task.running);
  const importing = importTask.useState((task) => task.running);
  const evaluating = evaluateTask.useState((task) => task.running);
  if (awaited && reading) return <p className="placeholder">Reading the log…</p>;
  const empty = (
    <div className="placeholder">
      <p>Results fill in here as they arrive. Drop a file of questions, or a log, anywhere on this page.</p>
    </div>
  );
  return (
    <>
      <Welcome />
      {/* Below the progress of the user's own work, recorded figures would pass for its results. */}
      {awaited || importing || evaluating ? empty : <RecordedRun fallback={empty} />}
    </>
  );
}

export const Results = memo(function Results(): ReactNode {
  const paths = useLogs(useShallow(({ shown, studies }) => shown.filter((path) => studies[path])));
  const studies = useLogs(useShallow(({ shown, studies }) => shown.flatMap((path) => studies[path] ?? [])));
  const focus = useLogs((logs) => logs.focus);
  const notes = useLogs((logs) => logs.notes);
  const live = useEvaluation(({ path }) => path !== undefined && paths.includes(path));
  if (studies.length === 0) return <NoLog />;
  return (
    <ReportView {...{ studies, paths, focus }} badge={live && <Badge tone="good">Filling in</Badge>}>
      {notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </ReportView>
  );
});
