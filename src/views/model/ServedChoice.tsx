import type { ReactNode } from 'react';
import { chooseModel, shortName, useModel } from '../../state/model.ts';
import { Badge } from '../controls/elements.tsx';

/** The model that `serve --server` lends the page, if it does. */
export function ServedChoice(): ReactNode {
  const { served, choice } = useModel();
  if (served === undefined) return null;
  return (
    <div className="catalog" role="radiogroup" aria-label="On your server">
      <label>
        <input
          type="radio"
          name="model"
          checked={choice.isServed === true}
          onChange={() => void chooseModel({ id: served, isServed: true })}
        />
        <span className="row">
          <strong>{shortName(served)}</strong>
          <Badge tone="accent">On your server</Badge>
          <span className="hint push">No download</span>
        </span>
        <span className="hint">
          Runs on vLLM, to which your questions are sent. It gives no entropy, and steers only with vllm-lens.
        </span>
      </label>
    </div>
  );
}
