import type { ReactNode } from 'react';
import { type ModelInfo, modelLabel } from '../../core/model-info.ts';
import { type Origin, useDocument, useRunner } from '../../state/document/store.ts';
import { shortName } from '../../state/model.ts';
import { openExample } from '../../state/recording.ts';
import { changeSince } from '../../state/runs.ts';
import { useIsStandIn, useThinkingMode } from '../../state/settings.ts';
import { Badge, Button } from '../controls/elements.tsx';
import { Notice } from '../controls/notices.tsx';

/** Whether runs are a recording, and the model that made them. It goes in a `.row`. */
export function RunSource({ model, recorded }: { model: ModelInfo; recorded: boolean }): ReactNode {
  return (
    <>
      {recorded ? (
        <Badge tone="fire">Recorded run</Badge>
      ) : (
        <Badge tone="good">Run on {model.server ? 'your server' : 'this device'}</Badge>
      )}
      <span className="hint">
        {shortName(modelLabel(model))} · {model.backend} · {model.weights}
      </span>
    </>
  );
}

const opening = (text: string): string => text.replace(/^(.{160}).{2,}$/su, '$1…');

function Outdated({ origin }: { origin: Origin }): ReactNode {
  const model = useRunner();
  const change = useDocument((document) => changeSince(document, model));
  const [isStandIn, mode] = [useIsStandIn(), useThinkingMode()];
  if (!change) return null;
  return (
    <Notice>
      {change === 'question' ? (
        <>
          Below is the earlier question: <q>{opening(origin.question.question)}</q>
        </>
      ) : (
        <>The {change} changed after the run below.</>
      )}{' '}
      Run to replace it.
      {isStandIn &&
        mode === 'on' &&
        ' For thinking, first choose a model that thinks, at the top of the page.'}
    </Notice>
  );
}

/** Says where the runs on screen come from. Its children say what to try. */
export function Provenance({ children }: { children: ReactNode }): ReactNode {
  const origin = useDocument((document) => document.origin);
  if (!origin) return null;
  return (
    <>
      <Outdated origin={origin} />
      <div className="row provenance">
        <p className="row">
          <RunSource model={origin.model} recorded={origin.recorded} />
          {origin.searched !== undefined && (
            <>
              <span className="hint">(picked from {origin.searched} questions)</span>
              <Button variant="quiet" small onClick={() => void openExample()}>
                Rerun it…
              </Button>
            </>
          )}
        </p>
        <p className="provenance-tip">{children}</p>
      </div>
    </>
  );
}
