import { Check, ChevronDown, Copy } from 'lucide-react';
import { type ComponentProps, type ReactNode, type RefObject, useState } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'plain' | 'primary' | 'quiet';
  small?: boolean;
  /** Ignores the second click of a double click, for a button whose place the first gives another meaning. */
  once?: boolean;
}

export function Button({
  variant = 'plain',
  small,
  once,
  className = '',
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={`button ${variant} ${small ? 'small' : ''} ${className}`}
      onClick={(event) => !(once && event.detail > 1) && onClick?.(event)}
      {...rest}
    />
  );
}

interface CopyButtonProps {
  text: string;
  /** Where the browser refuses the clipboard, this is selected for the keyboard to copy. */
  shownIn: RefObject<HTMLElement | null>;
  label?: string;
  small?: boolean;
}

export function CopyButton({ text, shownIn, label = 'Copy', small }: CopyButtonProps): ReactNode {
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

interface BadgeProps {
  tone?: 'plain' | 'good' | 'bad' | 'accent' | 'fire';
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = 'plain', title, children }: BadgeProps): ReactNode {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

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
