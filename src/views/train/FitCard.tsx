import { sum } from 'd3-array';
import { Download, Sparkles } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { DEFAULT_ENCODER, SMALL_ENCODER } from '../../models/bert-checkpoint.ts';
import { loadTask } from '../../state/model.ts';
import { chooseEncoder, encoderSizeTask, fit, fitTask, useFit } from '../../state/train/fit.ts';
import { pairsTask } from '../../state/train/pairs.ts';
import { MIN_PAIRS } from '../../steering/trigger/training-data.ts';
import type { ListedPairs } from '../../worker/jobs/pairs.ts';
import { Button } from '../controls/elements.tsx';
import { Segmented } from '../controls/fields.tsx';
import { download } from '../controls/files.tsx';
import { FailureNotice, TaskProgress } from '../controls/notices.tsx';
import { Step } from './Step.tsx';

const ENCODERS = [
  { value: DEFAULT_ENCODER, label: 'BERT base' },
  { value: SMALL_ENCODER, label: 'MiniLM' },
];
const SHARES = [0.2, 0.4, 0.6, 0.8, 1];

function EncoderChoice({ onUnsettled }: { onUnsettled: (unsettled: boolean) => void }): ReactNode {
  const encoder = useFit((state) => state.encoder);
  const isListed = ENCODERS.some(({ value }) => value === encoder);
  const [typed, setTyped] = useState(isListed ? undefined : encoder);
  useEffect(
    () => onUnsettled(typed !== undefined && typed.trim() !== encoder),
    [typed, encoder, onUnsettled],
  );
  return (
    <>
      <Segmented
        label="Encoder"
        hint="It stays frozen, and ridge regression maps it to every layer. MiniLM is a fifth of the size."
        paper="BERT, fine-tuned"
        value={typed === undefined ? encoder : ''}
        options={[...ENCODERS, { value: '', label: 'Another' }]}
        onChange={(value) => {
          setTyped(value ? undefined : '');
          if (value) void chooseEncoder(value);
        }}
      />
      {typed !== undefined && (
        <form
          className="row look-up"
          onSubmit={(event) => {
            event.preventDefault();
            void chooseEncoder(typed.trim());
          }}
        >
          <input
            className="input"
            aria-label="A BERT model’s hub id"
            placeholder="owner/name of a BERT model"
            required
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          <Button type="submit">Look up</Button>
        </form>
      )}
    </>
  );
}

export function FitCard({ picked }: { picked: ListedPairs[] }): ReactNode {
  const { bytes, share, unsaved } = useFit();
  const fitting = fitTask.useState();
  const sizing = encoderSizeTask.useState();
  const making = pairsTask.useState((task) => task.running);
  const loading = loadTask.useState((task) => task.running);
  const [unsettled, setUnsettled] = useState(false);
  const usable = sum(picked, ({ tally }) => tally.usable);
  const isEnough = usable >= MIN_PAIRS;
  // The hub is asked only once there is something to fit.
  useEffect(() => void (isEnough && !loading && chooseEncoder()), [isEnough, loading]);
  const status =
    picked.length === 0
      ? 'Make or open pairs first.'
      : isEnough || making
        ? `${usable} usable pairs${making ? ' so far' : ', of which a fifth are held out'}.`
        : `A trigger needs at least ${MIN_PAIRS} pairs that end right, and there are ${usable}. Make pairs from more questions, or from easier ones.`;
  return (
    <Step step={2} title="Fit">
      <EncoderChoice onUnsettled={setUnsettled} />
      <Segmented
        label="Share of the training pairs"
        value={String(share)}
        options={SHARES.map((value) => ({ value: String(value), label: `${100 * value}%` }))}
        onChange={(value) => useFit.setState({ share: Number(value) })}
      />
      <FailureNotice failure={sizing.failure} onRetry={() => void chooseEncoder()} />
      <FailureNotice failure={fitting.failure} />
      {unsaved && (
        <FailureNotice
          failure={{ code: 'storage-full', message: 'The trigger is fitted, but only in this tab.' }}
        >
          <Button small onClick={() => download(unsaved.name, unsaved)}>
            Save it as a file
          </Button>
        </FailureNotice>
      )}
      <TaskProgress task={fitTask} label="Fitting" />
      {!fitting.running && (
        <div className="step-foot">
          <p className="hint number">{status}</p>
          <Button
            variant="primary"
            disabled={!isEnough || making || unsettled || bytes === undefined}
            onClick={() => void fit(picked.map(({ folder }) => folder))}
          >
            {bytes ? <Download aria-hidden /> : <Sparkles aria-hidden />}
            Fit{bytes !== undefined && !unsettled && ` · ${bytes > 0 ? formatBytes(bytes) : 'no download'}`}
          </Button>
        </div>
      )}
    </Step>
  );
}
