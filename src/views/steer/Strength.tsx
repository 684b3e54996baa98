import type { ReactNode } from 'react';
import type { Steering } from '../../core/run.ts';
import { countTokens, formatPercent } from '../runs/format.ts';

/** How hard the vector pushes, against the hidden state that it is added to. */
export function Strength({ steering }: { steering?: Steering }): ReactNode {
  if (!steering) return null;
  const { norm, hiddenNorm, chargedTokens } = steering;
  return (
    <div className="strength hint number">
      {hiddenNorm ? (
        <>
          <span className="meter" aria-hidden>
            <span style={{ width: `${100 * Math.min(1, norm / hiddenNorm)}%` }} />
          </span>
          <p>
            ‖α·Δ‖ is <strong>{formatPercent(norm / hiddenNorm)}</strong> of the median ‖h‖ at this layer.
          </p>
        </>
      ) : (
        <p>‖α·Δ‖ is {norm.toFixed(1)}.</p>
      )}
      {chargedTokens > 0 && <p>The count includes the pair’s {countTokens(chargedTokens)}.</p>}
    </div>
  );
}
