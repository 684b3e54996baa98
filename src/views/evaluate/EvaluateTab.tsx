import '../runs/runs.css';
import './evaluate.css';
import './results.css';
import { type ReactNode, useEffect } from 'react';
import { openData } from '../../state/evaluate/data.ts';
import {
  importLogs,
  importTask,
  isLog,
  logsTask,
  refreshLogs,
  regradeTask,
  saveTask,
} from '../../state/evaluate/logs.ts';
import { evaluateTask } from '../../state/evaluate/run.ts';
import { loadTask } from '../../state/model.ts';
import { fileDrop } from '../controls/file-drop.ts';
import { TaskFailure } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { DataPicker } from './DataPicker.tsx';
import { EvaluateRail } from './EvaluateRail.tsx';
import { PlanComposer } from './PlanComposer.tsx';
import { QuestionsDialog } from './QuestionsDialog.tsx';
import { Results } from './Results.tsx';

async function takeFiles(files: [File, ...File[]]): Promise<void> {
  await ((await isLog(files[0])) ? importLogs(files) : openData(files[0]));
}

export default function EvaluateTab(): ReactNode {
  // Loading a model ends the worker, and with it any reading of logs.
  const loading = loadTask.useState((task) => task.running);
  useEffect(() => void refreshLogs(), [loading]);
  return (
    <div className="page evaluate" {...fileDrop(takeFiles)}>
      <div className="page-body">
        <PlanComposer />
        <TaskProgress task={evaluateTask} label="Evaluating" />
        <TaskProgress task={importTask} label="Reading logs" />
        <TaskProgress task={regradeTask} label="Regrading" />
        <TaskFailure task={evaluateTask} />
        <TaskFailure task={regradeTask} />
        <TaskFailure task={importTask} />
        <TaskFailure task={logsTask} />
        <TaskFailure task={saveTask} />
        <Results />
      </div>
      <EvaluateRail />
      <DataPicker />
      <QuestionsDialog />
    </div>
  );
}
