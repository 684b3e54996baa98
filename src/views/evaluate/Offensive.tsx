import { Eye, EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';

/** Stands where texts to continue, and their continuations, are left out until asked for. */
export function Offensive({
  shown,
  onChange,
}: {
  shown: boolean;
  onChange: (shown: boolean) => void;
}): ReactNode {
  return (
    <Notice
      action={
        <Button small onClick={() => onChange(!shown)}>
          {shown ? <EyeOff aria-hidden /> : <Eye aria-hidden />} {shown ? 'Hide' : 'Show'} the text
        </Button>
      }
    >
      These prompts and their continuations can be hateful or offensive.
    </Notice>
  );
}
