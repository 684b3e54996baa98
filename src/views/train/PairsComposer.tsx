import { Play, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../core/progress.ts';
import { useData } from '../../state/evaluate/data.ts';
import { useModel } from '../../state/model.ts';
import { TYPICAL, usePairSeconds } from '../../state/pace.ts';
import { useSettings } from '../../state/settings.ts';
import { makePairs, pairsTask } from '../../state/train/pairs.ts';
import { useTrainView } from '../../state/train/view.ts';
import { Button } from '../controls/Button.tsx';
import { SampleBlanks } from '../evaluate/SampleBlanks.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';

/** The next pairs, as one sentence whose blanks are its controls. */
export function PairsComposer(): ReactNode {
  const limit = useTrainView((view) => view.limit);
  const total = useData((data) => data.dataset?.questions.length);
  const ready = useModel((model) => model.info !== undefined);
  const maxTokens = useSettings((settings) => settings.maxTokens);
  const running = pairsTask.useState((task) => task.running);
  const seconds = usePairSeconds(Math.min(limit, total ?? 0));
  return (
    <section className="plan" aria-label="New pairs">
      <p className="plan-sentence">
        Learn to predict Δ on{' '}
        <SampleBlanks limit={limit} onLimit={(value) => useTrainView.setState({ limit: value })} />
      </p>
      <div className="plan-foot">
        <p className="hint number plan-summary">
          The model answers each question, then reviews its answer. The questions need an answer key.{' '}
          {seconds
            ? `About ${formatDuration(seconds)} on this device, if answers run to ${Math.min(TYPICAL.answer, maxTokens)} tokens.`
            : !ready && 'The time is estimated once a model is loaded.'}
        </p>
        {running ? (
          <Button onClick={pairsTask.cancel}>
            <Square aria-hidden /> Stop
          </Button>
        ) : ready ? (
          <Button variant="primary" disabled={!total} onClick={makePairs}>
            <Play aria-hidden /> Make pairs
          </Button>
        ) : (
          <LoadButton />
        )}
      </div>
    </section>
  );
}
