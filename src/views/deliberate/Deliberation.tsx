import { lazy, type ReactNode, Suspense, useMemo } from 'react';
import { readingCost } from '../../core/run.ts';
import { methodOf, sharesSamples } from '../../methods/table.ts';
import { repeats } from '../../share/compare.ts';
import { deliberate, draftingRun, draftOf, hasSignal, thinksAgainAt } from '../../state/deliberate.ts';
import { choose, useDocument } from '../../state/document/store.ts';
import { exampleTask, openExample } from '../../state/recording.ts';
import { deliberationMethod, steersIfUnsure, useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { startTask } from '../../state/start.ts';
import { steersAfter } from '../../steering/after-halt.ts';
import { haltingPoint, replay } from '../../utd/replay.ts';
import { Button } from '../controls/elements.tsx';
import { TaskFailure } from '../controls/notices.tsx';
import { countTokens } from '../runs/format.ts';
import { Replies } from '../runs/Replies.tsx';
import { RunButton } from '../runs/RunButton.tsx';
import { DraftCard } from './DraftCard.tsx';
import { NoSecondThoughtYet, SecondThoughts, stagesOf } from './SecondThoughts.tsx';

const SteeredThoughts = lazy(() => import('../steer/SteeredThoughts.tsx'));
const EndedThinking = lazy(() => import('./EndedThinking.tsx'));
const VotedThoughts = lazy(() => import('./Votes.tsx'));

export function Deliberation({ running }: { running: boolean }): ReactNode {
  const endsThinking = useSettings((settings) => methodOf(settings).endsThinking);
  return (
    <Suspense>{endsThinking ? <EndedThinking running={running} /> : <Gated running={running} />}</Suspense>
  );
}

function Gated({ running }: { running: boolean }): ReactNode {
  const settings = useSettings();
  const starting = startTask.useState((task) => task.running);
  const runs = useDocument((document) => document.runs);
  const steers = steersIfUnsure(settings);
  const partial = useDocument((document) => document.partial[steers ? 'steeredIfUnsure' : 'deliberated']);
  const { file } = useDelta();
  const finished = draftingRun(runs, settings);
  const source =
    finished && (hasSignal(finished, settings) || !partial || !hasSignal(partial, settings))
      ? finished
      : (partial ?? finished);
  const isRead = source !== undefined && hasSignal(source, settings);
  const draft = useMemo(() => {
    const found = source && draftOf(source, source === finished);
    // Readings under other settings are not this gate's.
    return found && !isRead ? { ...found, phase: { ...found.phase, readings: undefined } } : found;
  }, [source, finished, isRead]);
  if (!source || !draft) {
    return (
      <div className="placeholder">
        <p>
          {running
            ? 'Reading the question…'
            : starting
              ? 'Fetching a recorded run…'
              : 'Run a question. The model drafts an answer, and thinks again if it grows too unsure.'}
        </p>
        {!running && !starting && (
          <Button small onClick={() => void openExample()}>
            Show a recorded example
          </Button>
        )}
        <TaskFailure task={exampleTask} />
      </div>
    );
  }

  const gated = replay(draft.phase, settings, draft.ended);
  const point = haltingPoint(gated);
  const stored = runs.find((run) => thinksAgainAt(run, settings, point));
  const second = stored ?? (partial && thinksAgainAt(partial, settings, point) ? partial : undefined);
  const method = methodOf({ method: deliberationMethod(settings) });
  const draftTokens = draft.ended ? draft.phase.tokens.length : undefined;
  const signalTokens =
    point !== null && method.votes && sharesSamples(settings)
      ? 0
      : readingCost(gated.phase.readings?.[settings.signal]);
  const steered = steers
    ? runs.find((run) => steersAfter(run, point) && repeats(run, { settings, file }))
    : undefined;
  const Second = method.votes ? VotedThoughts : SecondThoughts;
  const wholeRun =
    !steers && !method.votes && second?.phases[1]?.belief
      ? { run: second, stages: stagesOf(second, draft.phase), unfinished: !stored }
      : undefined;
  const replies = [
    { title: 'the draft', run: source, index: 0 },
    ...(steers
      ? [{ title: 'the steered answer', run: steered, index: 1 }]
      : (second?.phases ?? []).slice(1).map(({ kind }, at) => ({
          title: method.votes
            ? `sample ${at + 1}`
            : kind === 'critique'
              ? 'the critique'
              : method.waits
                ? 'the “Wait,” turn'
                : 'the refined answer',
          run: second,
          index: at + 1,
        }))),
  ];
  return (
    <Replies replies={replies}>
      <DraftCard
        run={source}
        finalGrade={(steers ? steered : stored)?.grade}
        {...{ draft, gated, wholeRun }}
        window={settings.window}
        tau={settings.tau}
        onTau={(tau) => choose({ tau })}
        streaming={running && !finished && !draft.ended}
      />
      {steers && point !== null && (
        <Suspense>
          <SteeredThoughts
            {...{ point, running }}
            wholeDraft={draft.phase}
            {...{ draftTokens, signalTokens }}
          />
        </Suspense>
      )}
      {!steers && second && (
        <Suspense>
          <Second
            run={second}
            streaming={running && !stored}
            finished={stored !== undefined}
            wholeDraft={draft.phase}
            {...{ draftTokens, signalTokens }}
            point={point!}
          />
        </Suspense>
      )}
      {!steers && point !== null && !stored && !(second && running) && (
        <NoSecondThoughtYet critiques={method.critiques} />
      )}
      {!isRead && !running && (
        <div className="placeholder">
          <p>This draft has not been measured by this signal, which takes the model.</p>
          <RunButton label="Measure it" loadLabel="Load model and measure" onRun={deliberate} />
        </div>
      )}
      {isRead && point === null && draft.ended && (
        <div className="placeholder">
          <p>
            The model was sure enough, so its draft is the answer,{' '}
            {signalTokens > 0
              ? `at the cost of ${countTokens(signalTokens)} for the signal`
              : 'at no extra cost'}
            . Lower τ to make it reconsider.
          </p>
        </div>
      )}
    </Replies>
  );
}
