import { type ReactNode } from 'react';
import { useWorkerRead } from '../../state/model.ts';
import {
  pairsFileTask,
  pairsListTask,
  pairsTask,
  refreshPairs,
  usePairs,
  withLive,
} from '../../state/train/pairs.ts';
import { refreshTriggers } from '../../state/triggers.ts';
import { useView } from '../../state/view.ts';
import { Segmented } from '../controls/fields.tsx';
import { TaskFailure } from '../controls/notices.tsx';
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

function ModelTraining(): ReactNode {
  return (
    <div className="page">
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

function TriggerTraining(): ReactNode {
  const pairs = usePairs();
  const picked = withLive(pairs).filter(({ folder }) => pairs.picked.includes(folder));
  useWorkerRead(refreshPairs);
  useWorkerRead(refreshTriggers);
  return (
    <div className="page">
      <div className="page-body">
        <PairsComposer />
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
  const subject = useView((view) => view.trains);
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
          onChange={(value) => useView.setState({ trains: value })}
        />
      </div>
      {subject === 'trigger' ? <TriggerTraining /> : <ModelTraining />}
    </div>
  );
}
