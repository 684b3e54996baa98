import type { ReactNode } from 'react';
import type { Steering } from '../../core/run.ts';
import { formatPercent } from '../runs/format.ts';

/** How hard the vector pushes, against the hidden state that it is added to. */
export function Strength({ steering: { norm, hiddenNorm } }: { steering: Steering }): ReactNode {
  if (!hiddenNorm) return <span className="strength">‖α·Δ‖ is {norm.toFixed(1)}.</span>;
  return (
    <span className="strength number">
      <span>
        ‖α·Δ‖ is <strong>{formatPercent(norm / hiddenNorm)}</strong> of the median ‖h‖
      </span>
      <span className="meter" aria-hidden>
        <span style={{ width: `${100 * Math.min(1, norm / hiddenNorm)}%` }} />
      </span>
    </span>
  );
}
