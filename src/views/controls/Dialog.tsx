import { X } from 'lucide-react';
import { Dialog as Primitive } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import { Button } from './elements.tsx';

interface Props {
  open: boolean;
  onOpenChange: (open: boolean) => void;
  title: string;
  description: string;
  wide?: boolean;
  children: ReactNode;
}

export function Dialog({ open, onOpenChange, title, description, wide, children }: Props): ReactNode {
  // Radix returns focus only to a trigger of its own, and a dialog here may have several openers.
  const opener = useRef<HTMLElement>(null);
  return (
    <Primitive.Root {...{ open, onOpenChange }}>
      <Primitive.Portal>
        <Primitive.Overlay className="dialog-overlay">
          <Primitive.Content
            className={`dialog card stack ${wide ? 'wide' : ''}`}
            onOpenAutoFocus={() => (opener.current = document.activeElement as HTMLElement)}
            onCloseAutoFocus={() => opener.current?.focus()}
          >
            <div>
              <div className="row dialog-head">
                <Primitive.Title>{title}</Primitive.Title>
                <Primitive.Close asChild>
                  <Button variant="quiet" className="push" aria-label="Close">
                    <X aria-hidden />
                  </Button>
                </Primitive.Close>
              </div>
              <Primitive.Description className="hint">{description}</Primitive.Description>
            </div>
            {children}
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  );
}
