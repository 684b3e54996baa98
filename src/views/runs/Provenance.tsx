import type { ReactNode } from 'react';
import { shortName } from '../../state/model.ts';
import { useRuns } from '../../state/runs.ts';
import { Badge } from '../controls/Badge.tsx';

/** Says where the runs on screen come from. Its children say what to try. */
export function Provenance({ children }: { children: ReactNode }): ReactNode {
  const origin = useRuns((runs) => runs.origin);
  if (!origin) return null;
  const { name, weights, backend } = origin.model;
  return (
    <div className="provenance">
      <p className="row">
        {origin.recorded ? (
          <Badge tone="fire">Recorded run</Badge>
        ) : (
          <Badge tone="good">Run on this device</Badge>
        )}
        <span className="hint">
          {shortName(name)} · {backend} · {weights}
        </span>
      </p>
      <p className="provenance-tip">{children}</p>
    </div>
  );
}
