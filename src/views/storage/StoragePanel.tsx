import './storage.css';
import { type ReactNode, useEffect } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { useModel } from '../../state/model.ts';
import { forgetPlan } from '../../state/offline.ts';
import { refreshStorage, storageTask, useStorage } from '../../state/storage.ts';
import { FailureNotice } from '../controls/Notice.tsx';
import { Downloads } from './Downloads.tsx';
import { Offline } from './Offline.tsx';
import { OwnData } from './OwnData.tsx';

function Room(): ReactNode {
  const { room: { usage, quota } = {}, persistent } = useStorage();
  if (usage === undefined || !quota) return null;
  return (
    <div className="field">
      <span className="meter">
        <span style={{ width: `max(2px, ${(100 * usage) / quota}%)` }} />
      </span>
      <p className="hint number">
        {formatBytes(usage)} used of about {formatBytes(quota)}.{' '}
        {persistent
          ? 'The browser keeps it until you delete it.'
          : 'The browser may clear it when the disk runs low.'}
      </p>
    </div>
  );
}

export function StoragePanel(): ReactNode {
  const failure = storageTask.useState((task) => task.failure);
  const info = useModel((model) => model.info);
  // A load that ends has stored a model, but a deletion that unloads one lists for itself.
  useEffect(() => {
    if (!storageTask.useState.getState().running) void refreshStorage();
  }, [info]);
  useEffect(forgetPlan, []);
  return (
    <>
      <Room />
      <FailureNotice failure={failure} />
      <Downloads />
      <Offline />
      <OwnData />
    </>
  );
}
