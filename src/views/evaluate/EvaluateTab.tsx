import { Tabs } from 'radix-ui';
import { memo, type ReactNode, useMemo } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { modelName } from '../../report/caption.ts';
import {
  logsTask,
  RECORDED_LOGS,
  refreshLogs,
  regradeTask,
  saveTask,
  showRecorded,
  useLogs,
} from '../../state/evaluate/logs.ts';
import { evaluateTask } from '../../state/evaluate/run.ts';
import { importTask } from '../../state/files/drop.ts';
import { useWorkerRead } from '../../state/model.ts';
import { openSection, type Section, SECTIONS, useView } from '../../state/view.ts';
import { Badge, Button } from '../controls/elements.tsx';
import { Segmented } from '../controls/fields.tsx';
import { Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { DataPicker } from './DataPicker.tsx';
import { LogList } from './LogList.tsx';
import { QuestionsDialog } from './QuestionsDialog.tsx';
import { ReportView } from './ReportView.tsx';
import { SetUp, SetUpRail } from './SetUp.tsx';
import '../runs/runs.css';
import './evaluate.css';
import './results.css';

const SECTION_LABELS: Record<Section, string> = {
  setup: 'Set up',
  result: 'Result',
  thresholds: 'Thresholds',
  questions: 'Questions',
  details: 'Details',
  export: 'Export',
};

/** The logs that ship with the app. `fallback` stands until one is read, and if it can't be. */
function RecordedRun({ fallback }: { fallback: ReactNode }): ReactNode {
  const path = useLogs((logs) => logs.recordedPath);
  const study = useLogs((logs) => logs.recorded[path]);
  useWorkerRead(showRecorded);
  const shown = useMemo(() => study && { studies: [study], paths: [path] }, [study, path]);
  if (!study || !shown) return fallback;
  const { header } = study;
  return (
    <section className="stack" aria-label="Recorded run">
      <div className="row">
        <Segmented
          label="Part of the study"
          value={path}
          options={RECORDED_LOGS.map(({ path: value, label }) => ({ value, label }))}
          onChange={(chosen) => void showRecorded(chosen)}
        />
      </div>
      <ReportView {...shown} badge={<Badge tone="fire">Recorded run</Badge>}>
        <Notice action={<SetUpButton />}>
          <strong>This run ships with the app:</strong> {modelName(header)} on {header.dataset.questions}{' '}
          questions of {header.dataset.name}, saved without their text. Each grade is the answer that a reply
          states. The questions and the rules for a verdict were fixed beforehand. An untuned model of this
          size tests none of the papers’ claims about 8B models.
        </Notice>
      </ReportView>
    </section>
  );
}

function SetUpButton(): ReactNode {
  return (
    <Button variant="primary" onClick={() => openSection('setup')}>
      Run your own
    </Button>
  );
}

function NoLog(): ReactNode {
  const awaited = useLogs(({ shown }) => shown.length > 0);
  const reading = logsTask.useState((task) => task.running);
  const importing = importTask.useState((task) => task.running);
  const evaluating = evaluateTask.useState((task) => task.running);
  if (awaited && reading) return <p className="placeholder">Reading the log…</p>;
  const empty = (
    <div className="placeholder">
      <p>Results fill in here as they arrive. Drop a file of questions, or a log, anywhere on this page.</p>
      {!evaluating && <SetUpButton />}
    </div>
  );
  // Below the progress of the user's own work, recorded figures would pass for its results.
  return awaited || importing || evaluating ? empty : <RecordedRun fallback={empty} />;
}

const Results = memo(function Results(): ReactNode {
  const paths = useLogs(useShallow(({ shown, studies }) => shown.filter((path) => studies[path])));
  const studies = useLogs(useShallow(({ shown, studies }) => shown.flatMap((path) => studies[path] ?? [])));
  const notes = useLogs((logs) => logs.notes);
  const isLive = useLogs(({ live }) => live !== undefined && paths.includes(live));
  if (studies.length === 0) return <NoLog />;
  return (
    <ReportView {...{ studies, paths }} badge={isLive && <Badge tone="good">Filling in</Badge>}>
      {notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </ReportView>
  );
});

export default function EvaluateTab(): ReactNode {
  const section = useView((view) => view.section);
  useWorkerRead(refreshLogs);
  return (
    <Tabs.Root className="page evaluate" value={section} onValueChange={(to) => openSection(to as Section)}>
      <div className="page-body">
        <Tabs.List className="sections" aria-label="Parts of the evaluation">
          {SECTIONS.map((name) => (
            <Tabs.Trigger key={name} value={name}>
              {SECTION_LABELS[name]}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        <TaskProgress task={evaluateTask} label="Evaluating" />
        <TaskProgress task={regradeTask} label="Regrading" />
        <TaskFailure task={evaluateTask} closable />
        <TaskFailure task={regradeTask} closable />
        <TaskFailure task={logsTask} />
        <TaskFailure task={saveTask} closable />
        <Tabs.Content value={section} tabIndex={-1} className="stack tab-panel">
          {section === 'setup' ? <SetUp /> : <Results />}
        </Tabs.Content>
      </div>
      <aside className="rail" aria-label={section === 'setup' ? 'Settings and logs' : 'Logs'}>
        {section === 'setup' && <SetUpRail />}
        <h2 className="eyebrow">Logs in this browser</h2>
        <LogList />
      </aside>
      <DataPicker />
      <QuestionsDialog />
    </Tabs.Root>
  );
}
