import type { ReactNode } from 'react';
import { openReview } from '../../state/train/review.ts';
import { openTraces } from '../../state/train/traces.ts';
import { openTrainingLog } from '../../state/train/tuning.ts';
import { fileDrop } from '../controls/file-drop.ts';
import { CommandCard } from './CommandCard.tsx';
import { ResultCard } from './ResultCard.tsx';
import { ReviewCard } from './ReviewCard.tsx';
import { TracesCard } from './TracesCard.tsx';

async function takeFile([file]: [File, ...File[]]): Promise<void> {
  // A folder can't be read as a file, and the reader of traces says so.
  const start = await file
    .slice(0, 1 << 16)
    .text()
    .catch(() => '');
  const kind = /"kind"\s*:\s*"thinktwice-(training|review)"/.exec(start)?.[1];
  await (kind === 'training' ? openTrainingLog : kind === 'review' ? openReview : openTraces)(file);
}

export function ModelTraining(): ReactNode {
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
