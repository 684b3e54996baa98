import { lazy, type ReactNode, Suspense, useMemo } from 'react';
import { repeats } from '../../share/compare.ts';
import { draftingRun, draftOf, haltsAt } from '../../state/deliberate.ts';
import { choose, useDocument } from '../../state/document/store.ts';
import { exampleTask, openExample } from '../../state/recording.ts';
import { steersIfUnsure, useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { startTask } from '../../state/start.ts';
import { steersAfter } from '../../steering/after-halt.ts';
import { haltingPoint, replay } from '../../utd/replay.ts';
import { Button } from '../controls/elements.tsx';
import { TaskFailure } from '../controls/notices.tsx';
import { Replies } from '../runs/Replies.tsx';
import { DraftCard } from './DraftCard.tsx';
import { NoCritiqueYet, SecondThoughts } from './SecondThoughts.tsx';

const SteeredThoughts = lazy(() => import('../steer/SteeredThoughts.tsx'));

export function Deliberation({ running }: { running: boolean }): ReactNode {
  const settings = useSettings();
  const starting = startTask.useState((task) => task.running);
  const runs = useDocument((document) => document.runs);
  const steers = steersIfUnsure(settings);
  const partial = useDocument((document) => document.partial[steers ? 'steeredIfUnsure' : 'critiqued']);
  const { file } = useDelta();
  const finished = draftingRun(runs);
  const source = finished ?? partial;
  const draft = useMemo(() => source && draftOf(source, source === finished), [source, finished]);
  if (!source || !draft) {
    return (
      <div className="placeholder">
        <p>
          {running
            ? 'Reading the question…'
            : starting
              ? 'Fetching a recorded run…'
              : 'Run a question. The model drafts an answer, and stops to critique it if it grows too unsure.'}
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
  const stored = runs.find((run) => haltsAt(run, point));
  const second = stored ?? (partial && haltsAt(partial, point) ? partial : undefined);
  const steered = steers
    ? runs.find((run) => steersAfter(run, point) && repeats(run, { settings, file }))
    : undefined;
  const replies = [
    { title: 'the draft', run: source, index: 0 },
    ...(steers
      ? [{ title: 'the steered answer', run: steered, index: 1 }]
      : [
          { title: 'the critique', run: second, index: 1 },
          { title: 'the refined answer', run: second, index: 2 },
        ]),
  ];
  return (
    <Replies replies={replies}>
      <DraftCard
        run={source}
        {...{ draft, gated }}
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
            draftTokens={draft.ended ? draft.phase.tokens.length : undefined}
          />
        </Suspense>
      )}
      {!steers && second && (
        <SecondThoughts
          run={second}
          streaming={running && !stored}
          finished={stored !== undefined}
          wholeDraft={draft.phase}
          draftTokens={draft.ended ? draft.phase.tokens.length : undefined}
        />
      )}
      {!steers && point !== null && !stored && !(second && running) && <NoCritiqueYet />}
      {point === null && draft.ended && (
        <div className="placeholder">
          <p>
            The model was sure enough, so its draft is the answer, at no extra cost. Lower τ to make it
            reconsider.
          </p>
        </div>
      )}
    </Replies>
  );
}
