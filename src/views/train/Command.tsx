import { type ReactNode, useRef } from 'react';
import { CopyButton } from '../controls/CopyButton.tsx';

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
