import { type ReactNode, useRef } from 'react';
import { CopyButton } from '../controls/elements.tsx';
import { PhaseHead } from '../runs/phases.tsx';

interface Props {
  step: number;
  title: string;
  /** Follows the title. */
  aside?: ReactNode;
  children: ReactNode;
}

export function Step({ step, title, aside, children }: Props): ReactNode {
  return (
    <section className="card step" aria-label={title}>
      <PhaseHead {...{ title, step }}>{aside}</PhaseHead>
      {children}
    </section>
  );
}

/** A line for the companion, to copy. */
export function Command({ line }: { line: string }): ReactNode {
  const code = useRef<HTMLElement>(null);
  return (
    <div className="command">
      <code ref={code}>{line}</code>
      <CopyButton small text={line} shownIn={code} />
    </div>
  );
}
