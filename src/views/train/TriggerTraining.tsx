import { type ReactNode, useEffect } from 'react';
import { openData } from '../../state/evaluate/data.ts';
import { loadTask } from '../../state/model.ts';
import { importTrigger } from '../../state/train/fit.ts';
import {
  importPairs,
  pairsListTask,
  pairsTask,
  refreshPairs,
  shelfTask,
  usePairs,
  withLive,
} from '../../state/train/pairs.ts';
import { refreshTriggers } from '../../state/triggers.ts';
import { fileDrop } from '../controls/file-drop.ts';
import { TaskFailure } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { DataPicker } from '../evaluate/DataPicker.tsx';
import { FitCard } from './FitCard.tsx';
import { PairsCard } from './PairsCard.tsx';
import { PairsComposer } from './PairsComposer.tsx';
import { TriggerCardView } from './TriggerCardView.tsx';
import { TriggerRail } from './TriggerRail.tsx';

function takeFiles(files: [File, ...File[]]): Promise<void> {
  if (files.some(({ name }) => /\.zip$|^pairs\.jsonl$/i.test(name))) return importPairs(files);
  return files[0].name.endsWith('.safetensors') ? importTrigger(files[0]) : openData(files[0]);
}

export function TriggerTraining(): ReactNode {
  const pairs = usePairs();
  const picked = withLive(pairs).filter(({ folder }) => pairs.picked.includes(folder));
  // Loading a model ends the worker, and with it any listing.
  const loading = loadTask.useState((task) => task.running);
  useEffect(() => void Promise.all([refreshPairs(), refreshTriggers()]), [loading]);
  return (
    <div className="page" {...fileDrop(takeFiles)}>
      <div className="page-body">
        <PairsComposer />
        <TaskProgress task={shelfTask} label="Reading" />
        <TaskFailure task={pairsTask} />
        <TaskFailure task={shelfTask} />
        <TaskFailure task={pairsListTask} />
        <div className="step-pair">
          <PairsCard picked={picked} />
          <FitCard picked={picked} />
        </div>
        <TriggerCardView />
      </div>
      <TriggerRail />
      <DataPicker />
    </div>
  );
}
