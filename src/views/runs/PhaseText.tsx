import { memo, type ReactNode } from 'react';
import { type Phase, type RunToken } from '../../core/run.ts';
import { type Signal, signalValue, useSignal } from './heat.ts';
import { TokenText } from './TokenText.tsx';
import { formatPercent, tokenLabel } from './format.ts';
import './runs.css';

function describe(token: RunToken, signal: Signal): string {
  const likeliest = (token.top ?? []).map(
    ({ text, logp }) => `${tokenLabel(text)}  ${formatPercent(Math.exp(logp))}`,
  );
  return [`${signal.name} ${signalValue(token, signal).toFixed(2)}`, ...likeliest].join('\n');
}

interface Props {
  phase: Phase;
  streaming?: boolean;
}

/** What a model wrote in one phase, coloured by its uncertainty. */
export const PhaseText = memo(function PhaseText({ phase, streaming }: Props): ReactNode {
  const signal = useSignal();
  const { forced, tokens } = phase;
  if (!streaming && !forced && tokens.length === 0)
    return <p className="hint">The model ended its turn without a word.</p>;
  return (
    <p className={`prose ${streaming ? 'streaming' : ''}`}>
      {forced && (
        <span className="forced" title="Forced text">
          {forced}
        </span>
      )}
      {tokens.map((token, index) => (
        <TokenText key={index} {...{ token, signal }} title={describe(token, signal)} />
      ))}
    </p>
  );
});
