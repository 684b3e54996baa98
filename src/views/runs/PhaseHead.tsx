import type { ReactNode } from 'react';
import type { Phase } from '../../core/run.ts';
import { countTokens } from './format.ts';

interface Props {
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
export function PhaseHead({ title, step, tokens, end, charged, children }: Props): ReactNode {
  return (
    <div className="phase-head">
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
