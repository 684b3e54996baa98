import { type ReactNode } from 'react';
import { openData } from '../../state/evaluate/data.ts';
import { useWorkerRead } from '../../state/model.ts';
import { importTrigger } from '../../state/train/fit.ts';
import {
  importPairs,
  pairsFileTask,
  pairsListTask,
  pairsTask,
  refreshPairs,
  usePairs,
  withLive,
} from '../../state/train/pairs.ts';
import { openReview } from '../../state/train/review.ts';
import { openTraces } from '../../state/train/traces.ts';
import { openTrainingLog } from '../../state/train/tuning.ts';
import { useTrainView } from '../../state/train/view.ts';
import { refreshTriggers } from '../../state/triggers.ts';
import { Segmented } from '../controls/fields.tsx';
import { fileDrop } from '../controls/files.tsx';
import { TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { DataPicker } from '../evaluate/DataPicker.tsx';
import { CommandCard } from './CommandCard.tsx';
import { FitCard } from './FitCard.tsx';
import { PairsCard, PairsComposer } from './PairsCard.tsx';
import { ResultCard } from './ResultCard.tsx';
import { ReviewCard } from './ReviewCard.tsx';
import { TracesCard } from './TracesCard.tsx';
import { TriggerCardView } from './TriggerCardView.tsx';
import { TriggerRail } from './TriggerRail.tsx';
import '../charts/charts.css';
import '../evaluate/evaluate.css';
import '../runs/runs.css';
import './train.css';

async function takeFile([file]: [File, ...File[]]): Promise<void> {
  // A folder can't be read as a file, and the reader of traces says so.
  const start = await file
    .slice(0, 1 << 16)
    .text()
    .catch(() => '');
  const kind = /"kind"\s*:\s*"thinktwice-(training|review)"/.exec(start)?.[1];
  await (kind === 'training' ? openTrainingLog : kind === 'review' ? openReview : openTraces)(file);
}

function ModelTraining(): ReactNode {
  return (
    <div className="page" {...fileDrop(takeFile)}>
      <div className="page-body">
        <div className="plan">
          <p className="plan-sentence">Teach a model to draft, critique and refine</p>
          <p className="hint">
            The companion writes the traces and trains. Here you check what goes in, and what comes out.
          </p>
        </div>
        <TracesCard />
        <ReviewCard />
        <CommandCard />
        <ResultCard />
      </div>
    </div>
  );
}

function takeFiles(files: [File, ...File[]]): Promise<void> {
  if (files.some(({ name }) => /\.zip$|^pairs\.jsonl$/i.test(name))) return importPairs(files);
  return files[0].name.endsWith('.safetensors') ? importTrigger(files[0]) : openData(files[0]);
}

function TriggerTraining(): ReactNode {
  const pairs = usePairs();
  const picked = withLive(pairs).filter(({ folder }) => pairs.picked.includes(folder));
  useWorkerRead(refreshPairs);
  useWorkerRead(refreshTriggers);
  return (
    <div className="page" {...fileDrop(takeFiles)}>
      <div className="page-body">
        <PairsComposer />
        <TaskProgress task={pairsFileTask} label="Reading" />
        <TaskFailure task={pairsTask} />
        <TaskFailure task={pairsFileTask} closable />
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

export default function TrainTab(): ReactNode {
  const subject = useTrainView((view) => view.subject);
  return (
    <div className="train">
      <div className="train-subject">
        <Segmented
          label="What to train"
          value={subject}
          options={[
            { value: 'trigger', label: 'A reflection trigger' },
            { value: 'model', label: 'A model that critiques itself' },
          ]}
          onChange={(value) => useTrainView.setState({ subject: value })}
        />
      </div>
      {subject === 'trigger' ? <TriggerTraining /> : <ModelTraining />}
    </div>
  );
}
