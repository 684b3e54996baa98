import { GitCompareArrows } from 'lucide-react';
import { lazy, memo, type ReactNode, Suspense, useState } from 'react';
import type { Phase, RunToken } from '../../core/run.ts';
import { Button } from '../controls/elements.tsx';
import { countTokens, formatPercent, tokenLabel } from './format.ts';
import { type Signal, signalValue, TokenText, useSignal } from './heat.tsx';
import './runs.css';

interface PhaseHeadProps {
  title: string;
  /** The phase's place in the method. */
  step?: number;
  tokens?: number;
  /** "unfinished" is a phase of a run that was stopped or failed. */
  end?: Phase['end'] | 'unfinished';
  /** Further cost, after a plus sign: "58 for the pair". */
  charged?: string;
  children?: ReactNode;
}

/** A phase's name, and what it cost. */
export function PhaseHead({ title, step, tokens, end, charged, children }: PhaseHeadProps): ReactNode {
  return (
    <div className="row phase-head">
      {step && (
        <span className="phase-step" aria-hidden>
          {step}
        </span>
      )}
      <h2>{title}</h2>
      {children}
      {tokens !== undefined && (
        <span className="hint number push">
          {countTokens(tokens)}
          {end === 'length' && ', cut off'}
          {end === 'unfinished' && ', unfinished'}
          {charged && ` + ${charged}`}
        </span>
      )}
    </div>
  );
}

function describe(token: RunToken, signal: Signal): string {
  const likeliest = (token.top ?? []).map(
    ({ text, logp }) => `${tokenLabel(text)}  ${formatPercent(Math.exp(logp))}`,
  );
  return [`${signal.name} ${signalValue(token, signal).toFixed(2)}`, ...likeliest].join('\n');
}

interface PhaseTextProps {
  phase: Phase;
  streaming?: boolean;
}

/** What a model wrote in one phase, coloured by its uncertainty. */
export const PhaseText = memo(function PhaseText({ phase, streaming }: PhaseTextProps): ReactNode {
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

const WordDiff = lazy(() => import('./WordDiff.tsx'));

interface PhaseBodyProps {
  /** Absent while the model is still on its way to this phase. */
  phase?: Phase;
  /** What the model is doing until then. */
  awaiting?: string;
  streaming: boolean;
  /** With this, the text can also be seen as a word diff against it. */
  baseline?: string;
  /** Stands below the text: the grade. */
  children?: ReactNode;
}

export function PhaseBody({ phase, awaiting, streaming, baseline, children }: PhaseBodyProps): ReactNode {
  const [comparing, setComparing] = useState(false);
  const comparable = phase !== undefined && baseline !== undefined && !streaming;
  const text = phase ? <PhaseText {...{ phase, streaming }} /> : <p className="hint streaming">{awaiting}</p>;
  return (
    <>
      {comparable && comparing ? (
        <Suspense fallback={text}>
          <WordDiff before={baseline} after={phase.text} />
        </Suspense>
      ) : (
        text
      )}
      <div className="phase-foot row">
        {children}
        {comparable && (
          <Button
            variant="quiet"
            small
            className="push"
            title="Word by word, against the first answer"
            aria-pressed={comparing}
            onClick={() => setComparing(!comparing)}
          >
            <GitCompareArrows aria-hidden /> Diff
          </Button>
        )}
      </div>
    </>
  );
}
