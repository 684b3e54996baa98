import type { ReactNode } from 'react';
import { sharedSettings } from '../../core/settings.ts';
import { useModel } from '../../state/model.ts';
import { useQuestion } from '../../state/question.ts';
import { changeSince, type Origin, useRuns } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { Notice } from '../controls/Notice.tsx';
import { RunSource } from './RunSource.tsx';

function Outdated({ origin }: { origin: Origin }): ReactNode {
  const question = useQuestion();
  const shared = useSettings(sharedSettings);
  const model = useModel((state) => state.info);
  const change = changeSince(origin, { question, shared, model });
  if (!change) return null;
  return (
    <Notice>
      {change === 'question' ? (
        <>
          Below is the earlier question: <q>{origin.question.question}</q>
        </>
      ) : (
        <>The {change} changed after the run below.</>
      )}{' '}
      Run to replace it.
    </Notice>
  );
}

/** Says where the runs on screen come from. Its children say what to try. */
export function Provenance({ children }: { children: ReactNode }): ReactNode {
  const origin = useRuns((runs) => runs.origin);
  if (!origin) return null;
  return (
    <>
      <Outdated origin={origin} />
      <div className="provenance">
        <p className="row">
          <RunSource model={origin.model} recorded={origin.recorded} />
        </p>
        <p className="provenance-tip">{children}</p>
      </div>
    </>
  );
}
