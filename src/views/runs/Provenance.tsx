import type { ReactNode } from 'react';
import { modelLabel } from '../../core/model-info.ts';
import { sharedSettings } from '../../core/settings.ts';
import { shortName, useModel } from '../../state/model.ts';
import { useQuestion } from '../../state/question.ts';
import { changeSince, type Origin, useRuns } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { Badge } from '../controls/Badge.tsx';
import { Notice } from '../controls/Notice.tsx';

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
  const { name, adapter, weights, backend } = origin.model;
  return (
    <>
      <Outdated origin={origin} />
      <div className="provenance">
        <p className="row">
          {origin.recorded ? (
            <Badge tone="fire">Recorded run</Badge>
          ) : (
            <Badge tone="good">Run on this device</Badge>
          )}
          <span className="hint">
            {shortName(modelLabel({ name, adapter }))} · {backend} · {weights}
          </span>
        </p>
        <p className="provenance-tip">{children}</p>
      </div>
    </>
  );
}
