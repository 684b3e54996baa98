import type { ReactNode } from 'react';
import { type ModelInfo, modelLabel } from '../../core/model-info.ts';
import { shortName } from '../../state/model.ts';
import { Badge } from '../controls/Badge.tsx';

/** Whether runs are a recording, and the model that made them. It goes in a `.row`. */
export function RunSource({ model, recorded }: { model: ModelInfo; recorded: boolean }): ReactNode {
  return (
    <>
      {recorded ? <Badge tone="fire">Recorded run</Badge> : <Badge tone="good">Run on this device</Badge>}
      <span className="hint">
        {shortName(modelLabel(model))} · {model.backend} · {model.weights}
      </span>
    </>
  );
}
