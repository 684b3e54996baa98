import '../runs/runs.css';
import '../evaluate/evaluate.css';
import '../charts/charts.css';
import './train.css';
import type { ReactNode } from 'react';
import { useTrainView } from '../../state/train/view.ts';
import { Segmented } from '../controls/Segmented.tsx';
import { ModelTraining } from './ModelTraining.tsx';
import { TriggerTraining } from './TriggerTraining.tsx';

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
