import { Download } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { createTask } from '../../state/task.ts';
import { downloadEncoder, encoderTask, missingEncoder, useTriggers } from '../../state/triggers.ts';
import type { ListedTrigger } from '../../worker/trigger-store.ts';
import { Button } from '../controls/Button.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';

interface Props {
  trigger: ListedTrigger;
  onLoaded?: () => void;
}

/** The only way to download a trigger's encoder. It shows nothing once the encoder is stored. */
export function EncoderButton({ trigger: { place, card }, onLoaded }: Props): ReactNode {
  const bytes = useTriggers((state) => state.missing[place]);
  const { running, failure } = encoderTask.useState();
  const [sizeTask] = useState(createTask);
  const sizeFailure = sizeTask.useState((task) => task.failure);
  const [tries, setTries] = useState(0);
  useEffect(() => {
    if (bytes === undefined)
      void sizeTask.start(async ({ signal }) => void (await missingEncoder(place, signal)));
  }, [place, bytes, sizeTask, tries]);

  if (bytes === undefined) {
    return <FailureNotice failure={sizeFailure} onRetry={() => setTries(tries + 1)} />;
  }
  if (bytes === 0) return null;
  return (
    <div className="stack encoder-offer">
      <p>The trigger reads the question with {card.encoder.name.split('/').at(-1)}, which downloads once.</p>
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
