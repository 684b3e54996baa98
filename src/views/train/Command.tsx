import { Check, Copy } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button } from '../controls/Button.tsx';

/** A line for the companion, to copy. */
export function Command({ line }: { line: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  const code = useRef<HTMLElement>(null);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(line);
      setCopied(line);
    } catch {
      // Where the browser refuses, the keyboard can still copy it.
      getSelection()?.selectAllChildren(code.current!);
    }
  };
  return (
    <div className="command">
      <code ref={code}>{line}</code>
      <Button small onClick={() => void copy()}>
        {copied === line ? <Check aria-hidden /> : <Copy aria-hidden />}
        {copied === line ? 'Copied' : 'Copy'}
      </Button>
    </div>
  );
}
