import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { memoryNeed, misfits } from '../../models/needs.ts';
import { runsOnGpu, useModel } from '../../state/model.ts';
import { Notice } from '../controls/Notice.tsx';

/** Browsers report any memory of 8 GiB or more as 8 at least. */
function reportedMemory(): number | undefined {
  const { deviceMemory = Infinity } = navigator as { deviceMemory?: number };
  return deviceMemory < 8 ? deviceMemory * 2 ** 30 : undefined;
}

/** Whether the chosen model fits this device, before anything large downloads. */
export function Fit(): ReactNode {
  const model = useModel();
  const { needs, freeStorage } = model;
  if (!needs) return null;
  const onGpu = runsOnGpu(model);
  const reasons = misfits(needs, { onGpu, freeStorage, memory: reportedMemory() });
  if (reasons.length > 0) {
    return (
      <Notice>
        <strong>This will probably not fit:</strong> {reasons.join('; ')}.
      </Notice>
    );
  }
  const storage = needs.storage > 0 ? `, and ${formatBytes(needs.storage)} of storage while it loads` : '';
  return (
    <p className="hint">
      It should fit: about {formatBytes(memoryNeed(needs))} of{' '}
      {onGpu ? 'GPU memory (browsers do not tell how much there is)' : 'memory'}
      {storage}.
    </p>
  );
}
