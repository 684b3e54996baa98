import { isEqual } from 'es-toolkit/predicate';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import type { Header } from '../../eval/format.ts';
import { adopt } from '../../state/document/open.ts';
import type { Choices } from '../../state/document/preferences.ts';
import { ownDocument } from '../../state/document/store.ts';
import { Button } from '../controls/elements.tsx';

/** Makes a setting that a log has found the user's own, for Deliberate, Steer and the next evaluation. */
export function UseSetting({ header, setting }: { header: Header; setting: Choices }): ReactNode {
  const isInUse = useStore(ownDocument, ({ settings }) =>
    Object.entries(setting).every(([name, value]) => isEqual(settings[name as 'tau'], value)),
  );
  if (header.settings.plugins) return null;
  return (
    <Button small aria-pressed={isInUse} onClick={() => adopt(setting, header.model)}>
      {isInUse && <Check aria-hidden />} {isInUse ? 'This is your setting' : 'Use this setting'}
    </Button>
  );
}
