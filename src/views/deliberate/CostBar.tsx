import type { ReactNode } from 'react';
import { countTokens } from '../runs/format.ts';

interface Props {
  /** Tokens of the draft, the critique and the refined answer. */
  costs: number[];
  /** Tokens of the whole draft, which is what not deliberating costs. */
  baseline?: number;
  /** Of the three parts. One that costs nothing is then left out. */
  names?: string[];
}

const NAMES = ['draft', 'critique', 'answer'];

export function CostBar({ costs, baseline, names }: Props): ReactNode {
  const total = costs.reduce((sum, cost) => sum + cost, 0);
  return (
    <div className="cost">
      <p className="number">
        <strong>{countTokens(total)}</strong>{' '}
        {!!baseline && (
          <span className="hint">{(total / baseline).toFixed(1)}× the cost of answering once</span>
        )}
      </p>
      <div className="cost-bar hint number">
        {costs.map((cost, at) => (
          <span key={at} hidden={names && cost === 0} style={{ flexGrow: cost }}>
            {(names ?? NAMES)[at]} {cost}
          </span>
        ))}
      </div>
    </div>
  );
}
