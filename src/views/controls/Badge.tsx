import type { ReactNode } from 'react';

interface Props {
  tone?: 'plain' | 'good' | 'bad' | 'accent' | 'fire';
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = 'plain', title, children }: Props): ReactNode {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}
