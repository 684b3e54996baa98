import { ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';

export function Disclosure({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <details className="disclosure">
      <summary>
        {title}
        <ChevronDown aria-hidden />
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
