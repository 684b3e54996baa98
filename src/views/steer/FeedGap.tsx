import { Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../core/progress.ts';
import { shortName, useModel } from '../../state/model.ts';
import { usePairSeconds } from '../../state/pace.ts';
import type { Feed } from '../../state/sources.ts';
import { useTrainView } from '../../state/train/view.ts';
import { listTask, useTriggers } from '../../state/triggers.ts';
import { openTab } from '../../state/view.ts';
import { Button } from '../controls/Button.tsx';
import { EncoderButton } from './EncoderButton.tsx';

function MakeTrigger({ model }: { model: string }): ReactNode {
  const limit = useTrainView((view) => view.limit);
  const seconds = usePairSeconds(limit);
  const make = (): void => {
    useTrainView.setState({ subject: 'trigger' });
    openTab('train');
  };
  return (
    <>
      <p>
        {shortName(model)} has no trigger yet. One is made in this browser, from its answers to {limit}{' '}
        questions.
      </p>
      <Button variant="primary" onClick={make}>
        <Sparkles aria-hidden /> Make a trigger
        {seconds !== undefined && ` · about ${formatDuration(seconds)}`}
      </Button>
    </>
  );
}

interface Props {
  feed: Feed;
  /** Called once the gap is filled. */
  onReady?: () => void;
  /** Shown where nothing is lacking. */
  children?: ReactNode;
}

/** What a source of Δ still lacks, and the way to get it. */
export function FeedGap({ feed: { origin, trigger, vector }, onReady, children }: Props): ReactNode {
  const model = useModel((state) => state.info?.name);
  const listing = listTask.useState((task) => task.running);
  const isStored = useTriggers((state) => trigger && state.missing[trigger.place] === 0);
  if (origin === 'vector' && !vector) return <p>Open a control vector to steer with.</p>;
  if (origin !== 'trigger' || !model || listing || isStored) return children;
  return trigger ? <EncoderButton trigger={trigger} onLoaded={onReady} /> : <MakeTrigger model={model} />;
}
