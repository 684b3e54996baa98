import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { loadTask, useModel } from '../../state/model.ts';
import { forgetPlan, offlineTask } from '../../state/offline.ts';
import { holdsModel, removeDownload, useStorage } from '../../state/storage.ts';
import type { Download } from '../../worker/storage/downloads.ts';
import { Button } from '../controls/Button.tsx';
import { Row, Section } from './Section.tsx';

function DownloadRow({ download }: { download: Download }): ReactNode {
  const { kind, name, forms, bytes } = download;
  const inUse = useModel(({ info }) => holdsModel(download, info?.name));
  const loading = loadTask.useState((task) => task.running);
  const preparing = offlineTask.useState((task) => task.running);
  const [asking, setAsking] = useState(false);
  const contents = kind === 'model' ? forms.join(', ') || 'not ready to run' : kind;
  const remove = (): void => {
    forgetPlan();
    void removeDownload(download);
  };
  return (
    <Row name={name} note={inUse ? `${contents} · in use` : contents} amount={formatBytes(bytes)}>
      <Button
        variant="quiet"
        small
        aria-label={`Delete ${name}`}
        title="Delete"
        aria-expanded={asking}
        disabled={loading || preparing}
        onClick={() => setAsking(!asking)}
      >
        <Trash2 aria-hidden />
      </Button>
      {asking && (
        <div className="row storage-confirm">
          <span className="hint">
            {inUse && 'This unloads it and stops its jobs. '}
            {kind === 'cache' ? 'The next fit computes them again.' : 'It will not work offline.'}
          </span>
          <Button small className="push" disabled={loading || preparing} onClick={remove}>
            Free {formatBytes(bytes)}
          </Button>
          <Button small variant="quiet" onClick={() => setAsking(false)}>
            Keep
          </Button>
        </div>
      )}
    </Row>
  );
}

export function Downloads(): ReactNode {
  const downloads = useStorage(({ stored }) => stored?.downloads);
  return (
    <Section title="Models" hint="Each can be downloaded again. Deleting one leaves your own data alone.">
      {downloads?.length === 0 && <p className="storage-empty">No model is stored yet.</p>}
      {Boolean(downloads?.length) && (
        <ul className="storage-list">
          {downloads?.map((download) => (
            <DownloadRow key={`${download.kind} ${download.name}`} download={download} />
          ))}
        </ul>
      )}
    </Section>
  );
}
