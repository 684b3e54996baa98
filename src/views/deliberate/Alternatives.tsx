import { maxIndex } from 'd3-array';
import { memo, type ReactNode } from 'react';
import { type RunToken } from '../../core/run.ts';
import { formatPercent, tokenLabel } from '../runs/format.ts';
import { signalValue, useSignal } from '../runs/heat.ts';
import { usePointed } from './pointed.ts';

/** What else the model might have written at the pointed token, or else at its least certain one. */
export const Alternatives = memo(function Alternatives({ tokens }: { tokens: RunToken[] }): ReactNode {
  const signal = useSignal();
  const pointed = usePointed(({ index }) =>
    index !== undefined && index < tokens.length ? index : undefined,
  );
  const index = pointed ?? maxIndex(tokens, (token) => signalValue(token, signal));
  const token = tokens[index];
  if (!token) return null;
  return (
    <div className="alternatives" role="group" aria-label="Likeliest tokens">
      <p className="hint number" aria-live={pointed === undefined ? 'off' : 'polite'}>
        <strong>{pointed === undefined ? 'Least certain token' : `Token ${index + 1}`}</strong>{' '}
        <code>{tokenLabel(token.text)}</code> · {signal.name} {signalValue(token, signal).toFixed(2)}
      </p>
      {token.top ? (
        <ol>
          {token.top.map(({ id, text, logp }) => (
            <li key={id} className={id === token.id ? 'chosen' : undefined}>
              <code title={text}>{tokenLabel(text)}</code>
              <span className="meter">
                <span style={{ width: `${100 * Math.exp(logp)}%` }} />
              </span>
              <span className="hint number">{formatPercent(Math.exp(logp))}</span>
            </li>
          ))}
        </ol>
      ) : (
        <p className="hint">This run was stored without its alternatives.</p>
      )}
    </div>
  );
});
