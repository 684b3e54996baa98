import type { ReactNode } from 'react';
import { TRAINING_LOG_FILE } from '../../training/log.ts';
import { chooseFiles } from '../../state/local-model.ts';
import { openTrainingLog, trainingLogTask, useTuning } from '../../state/train/tuning.ts';
import { setPickerOpen } from '../../state/view.ts';
import { DropZone } from '../controls/DropZone.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { OUT_FOLDER } from './CommandCard.tsx';
import { LossCurves } from './LossCurves.tsx';
import { Step } from './Step.tsx';

function openFolder(files: File[]): void {
  const log = files.find(({ name }) => name === TRAINING_LOG_FILE);
  if (log) void openTrainingLog(log);
  void chooseFiles(files);
  setPickerOpen(true);
}

export function ResultCard(): ReactNode {
  const history = useTuning((state) => state.history);
  const failure = trainingLogTask.useState((task) => task.failure);
  return (
    <Step step={4} title="Result">
      <FailureNotice failure={failure} />
      {history && <LossCurves history={history} />}
      <div className="step-pair">
        <DropZone accept=".jsonl" onFiles={([first]) => void openTrainingLog(first)}>
          Open {OUT_FOLDER}/{TRAINING_LOG_FILE} for loss curves, also in mid-run
        </DropZone>
        <DropZone folder onFiles={openFolder}>
          Open the folder “{OUT_FOLDER}” to load the model
        </DropZone>
      </div>
    </Step>
  );
}
