import type { ReactNode } from 'react';
import { TRANSITIONS, type TransitionCounts } from '../../steering/trigger/card.ts';
import type { PairsTally } from '../../steering/pairs/tally.ts';
import { pairsTask, questionsDone, resumePairs } from '../../state/train/pairs.ts';
import type { ListedPairs } from '../../worker/jobs/pairs.ts';
import { FailureNotice, Notice } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { StartButton } from '../evaluate/StartButton.tsx';
import { Step } from './Step.tsx';
import { Transitions } from './Transitions.tsx';

export const totalOf = (picked: ListedPairs[], count: (tally: PairsTally) => number): number =>
  picked.reduce((sum, { tally }) => sum + count(tally), 0);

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
    TRANSITIONS.map((kind) => [kind, totalOf(picked, ({ transitions }) => transitions[kind])]),
  ) as TransitionCounts;
  const cutOff = totalOf(picked, (tally) => tally.cutOff);
  const failed = totalOf(picked, (tally) => tally.failed);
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
