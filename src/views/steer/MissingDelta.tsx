import { Download, Sparkles } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatBytes, formatDuration } from '../../core/progress.ts';
import { useRunner } from '../../state/document/store.ts';
import { shortName } from '../../state/model.ts';
import { usePairSeconds } from '../../state/pace.ts';
import type { DeltaSpec } from '../../state/sources.ts';
import { createTask } from '../../state/task.ts';
import { downloadEncoder, encoderTask, listTask, missingEncoder, useTriggers } from '../../state/triggers.ts';
import { useView } from '../../state/view.ts';
import type { ListedTrigger } from '../../worker/trigger-store.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice, TaskFailure, TaskProgress } from '../controls/notices.tsx';

interface EncoderButtonProps {
  trigger: ListedTrigger;
  onLoaded?: () => void;
}

/** The only way to download a trigger's encoder. It shows nothing once the encoder is stored. */
function EncoderButton({ trigger: { place, card }, onLoaded }: EncoderButtonProps): ReactNode {
  const bytes = useTriggers((state) => state.missing[place]);
  const { running, failure } = encoderTask.useState();
  const [sizeTask] = useState(createTask);
  const [tries, setTries] = useState(0);
  useEffect(() => {
    if (bytes === undefined)
      void sizeTask.start(async ({ signal }) => void (await missingEncoder(place, signal)));
  }, [place, bytes, sizeTask, tries]);

  if (bytes === undefined) {
    return <TaskFailure task={sizeTask} onRetry={() => setTries(tries + 1)} />;
  }
  if (bytes === 0) return null;
  return (
    <div className="stack encoder-offer">
      <p>The trigger reads the question with {shortName(card.encoder.name)}, which downloads once.</p>
      <FailureNotice failure={failure} />
      <TaskProgress task={encoderTask} label="Loading the encoder" />
      {!running && (
        <Button variant="primary" onClick={() => void downloadEncoder(place, onLoaded)}>
          <Download aria-hidden /> Get the encoder · {formatBytes(bytes)}
        </Button>
      )}
    </div>
  );
}

function MakeTrigger({ model }: { model: string }): ReactNode {
  const limit = useView((view) => view.pairsLimit);
  const seconds = usePairSeconds(limit);
  const make = (): void => {
    useView.setState({ tab: 'train', trains: 'trigger' });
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
  delta: DeltaSpec;
  /** Called once the missing encoder is stored. */
  onReady?: () => void;
  /** Shown where nothing is lacking. */
  children?: ReactNode;
}

/** What a source of Δ still lacks, and the way to get it. */
export function MissingDelta({
  delta: { origin, file, trigger, vector },
  onReady,
  children,
}: Props): ReactNode {
  const model = useRunner()?.name;
  const listing = listTask.useState((task) => task.running);
  const isStored = useTriggers((state) => trigger && state.missing[trigger.place] === 0);
  if (origin === 'vector' && !file?.name) return <p>Open a control vector to steer with, or make one.</p>;
  if (origin === 'pair' || vector || !model || listing || isStored) return children;
  if (file?.name && !trigger)
    return (
      <p>{file.name} is not in this browser. Drop its file on the page, or choose another source of Δ.</p>
    );
  return trigger ? <EncoderButton trigger={trigger} onLoaded={onReady} /> : <MakeTrigger model={model} />;
}
