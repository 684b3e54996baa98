import { Check, Copy } from 'lucide-react';
import { type ReactNode, type RefObject, useState } from 'react';
import { Button } from './Button.tsx';

interface Props {
  text: string;
  /** Where the browser refuses the clipboard, this is selected for the keyboard to copy. */
  shownIn: RefObject<HTMLElement | null>;
  label?: string;
  small?: boolean;
}

export function CopyButton({ text, shownIn, label = 'Copy', small }: Props): ReactNode {
  const [copied, setCopied] = useState<string>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      getSelection()?.selectAllChildren(shownIn.current!);
    }
  };
  return (
    <Button small={small} onClick={() => void copy()}>
      {copied === text ? <Check aria-hidden /> : <Copy aria-hidden />}
      {copied === text ? 'Copied' : label}
    </Button>
  );
}
