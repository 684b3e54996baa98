import type { ReactNode } from 'react';
import { type RunToken } from '../../core/run.ts';
import { heatStep, type Signal } from './heat.ts';

/** A token in the colour of its uncertainty. The space before a word stays plain, or it would hang off a line's end. */
export function TokenText({
  token,
  signal,
  title,
}: {
  token: RunToken;
  signal: Signal;
  title?: string;
}): ReactNode {
  const word = token.text.trimStart() || token.text;
  return (
    <>
      {token.text.slice(0, token.text.length - word.length)}
      <span className={`token heat-${heatStep(token, signal)}`} title={title}>
        {word}
      </span>
    </>
  );
}
