import { memo, type ReactNode } from 'react';
import { type RunToken, signalIn } from '../../core/run.ts';
import { formatPercent, tokenLabel } from '../runs/format.ts';
import { usePointed } from './pointed.ts';

interface Props {
  tokens: RunToken[];
  signal: string;
}

/** What else the model might have written at the pointed token, or else at its least certain one. */
export const Alternatives = memo(function Alternatives({ tokens, signal }: Props): ReactNode {
  const pointed = usePointed(({ index }) =>
    index !== undefined && index < tokens.length ? index : undefined,
  );
  const index =
    pointed ??
    tokens.reduce(
      (best, token, at) => (signalIn(token, signal)! > signalIn(tokens[best]!, signal)! ? at : best),
      0,
    );
  const token = tokens[index];
  if (!token) return null;
  return (
    <div className="alternatives" role="group" aria-label="Likeliest tokens">
      <p className="hint number" aria-live={pointed === undefined ? 'off' : 'polite'}>
        <strong>{pointed === undefined ? 'Least certain token' : `Token ${index + 1}`}</strong>{' '}
        <code>{tokenLabel(token.text)}</code> · {signal} {signalIn(token, signal)!.toFixed(2)}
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
