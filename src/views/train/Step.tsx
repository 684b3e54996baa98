import type { ReactNode } from 'react';
import { PhaseHead } from '../runs/PhaseHead.tsx';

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
