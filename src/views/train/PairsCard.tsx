import { sum } from 'd3-array';
import { Play, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../core/progress.ts';
import { useData } from '../../state/evaluate/data.ts';
import { useModel } from '../../state/model.ts';
import { TYPICAL, usePairSeconds } from '../../state/pace.ts';
import { useSettings } from '../../state/settings.ts';
import { makePairs, pairsTask, questionsDone, resumePairs } from '../../state/train/pairs.ts';
import { useView } from '../../state/view.ts';
import { isUsable } from '../../steering/pairs/format.ts';
import { type Transition, type TransitionCounts, TRANSITIONS } from '../../steering/trigger/card.ts';
import type { ListedPairs } from '../../worker/jobs/pairs.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice, Notice, TaskProgress } from '../controls/notices.tsx';
import { SampleBlanks } from '../evaluate/DataPicker.tsx';
import { StartButton } from '../evaluate/StartButton.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';
import { Step } from './Step.tsx';

/** The next pairs, as one sentence whose blanks are its controls. */
export function PairsComposer(): ReactNode {
  const limit = useView((view) => view.pairsLimit);
  const total = useData((data) => data.dataset?.questions.length);
  const ready = useModel((model) => model.info !== undefined);
  const maxTokens = useSettings((settings) => settings.maxTokens);
  const running = pairsTask.useState((task) => task.running);
  const seconds = usePairSeconds(Math.min(limit, total ?? 0));
  return (
    <section className="plan" aria-label="New pairs">
      <p className="plan-sentence">
        Learn to predict Δ on{' '}
        <SampleBlanks limit={limit} onLimit={(value) => useView.setState({ pairsLimit: value })} />
      </p>
      <div className="row plan-foot">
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

const MEANINGS: Record<Transition, string> = {
  'wrong-right': 'mended',
  'right-right': 'kept',
  'right-wrong': 'spoilt',
  'wrong-wrong': 'still wrong',
};

/** What the review made of the first answers. A trigger learns from the coloured two. */
function Transitions({ counts }: { counts: TransitionCounts }): ReactNode {
  return (
    <dl className="transitions number">
      {TRANSITIONS.map((transition) => (
        <div key={transition} className={isUsable({ transition }) ? 'usable' : undefined}>
          <dt>
            {transition.replace('-', ' → ')} <span>{MEANINGS[transition]}</span>
          </dt>
          <dd>{counts[transition].toLocaleString('en')}</dd>
        </div>
      ))}
    </dl>
  );
}

function Unfinished({ pairs }: { pairs: ListedPairs }): ReactNode {
  const { folder, header, tally, planned, canResume, fault } = pairs;
  if (!header) return <FailureNotice failure={{ code: 'damaged-file', message: fault! }} />;
  if (questionsDone(tally) >= planned) return null;
  return (
    <Notice
      action={
        canResume && (
          <StartButton small label="Resume" model={header.model} onStart={() => resumePairs(folder)} />
        )
      }
    >
      {questionsDone(tally)} of the {planned} questions from {header.dataset.name} are done.
    </Notice>
  );
}

export function PairsCard({ picked }: { picked: ListedPairs[] }): ReactNode {
  const running = pairsTask.useState((task) => task.running);
  const counts = Object.fromEntries(
    TRANSITIONS.map((kind) => [kind, sum(picked, ({ tally }) => tally.transitions[kind])]),
  ) as TransitionCounts;
  const cutOff = sum(picked, ({ tally }) => tally.cutOff);
  const failed = sum(picked, ({ tally }) => tally.failed);
  const names = new Set(picked.flatMap(({ header }) => header?.dataset.name ?? []));
  return (
    <Step step={1} title="Pairs" aside={<span className="hint push">{[...names].join(', ')}</span>}>
      <Transitions counts={counts} />
      <p className="hint">
        Δ is the reviewed answer’s hidden state minus the first one’s, at every layer. Only pairs that end
        right are learnt from.{' '}
        {cutOff > 0 && `Cut-off answers count too, and ${cutOff} of these pairs have one.`}
      </p>
      {failed > 0 && (
        <p className="hint caution">
          Questions that gave no pair: {failed}. The first:{' '}
          {picked.find(({ tally }) => tally.failed)?.tally.firstFailure}
        </p>
      )}
      <TaskProgress task={pairsTask} label="Making pairs" />
      {!running && picked.map((pairs) => <Unfinished key={pairs.folder} pairs={pairs} />)}
    </Step>
  );
}
