import type { ReactNode } from 'react';
import { useSettings } from '../../state/settings.ts';
import { turnDials } from '../../state/steer.ts';
import { Segmented } from '../controls/Segmented.tsx';

export function PoolChoice(): ReactNode {
  return (
    <Segmented
      label="Pooling"
      hint="Which of each answer’s hidden states make Δ."
      paper="not stated"
      value={useSettings((settings) => settings.pool)}
      options={[
        { value: 'mean', label: 'Mean' },
        { value: 'last', label: 'Last token' },
      ]}
      onChange={(pool) => turnDials({ pool })}
    />
  );
}
