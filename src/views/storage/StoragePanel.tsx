import { Check, Download as DownloadIcon, Trash2, WifiOff } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { loadTask, shortName, useModel } from '../../state/model.ts';
import {
  forgetPlan,
  type OfflinePlan,
  offlineTask,
  planBytes,
  planOffline,
  prepareOffline,
} from '../../state/offline.ts';
import {
  countItems,
  exportData,
  exportTask,
  holdsModel,
  refreshStorage,
  removeDownload,
  storageTask,
  useStorage,
} from '../../state/storage.ts';
import { isCapped } from '../../state/storage-quota.ts';
import { begunReviews, useReviews } from '../../state/train/review.ts';
import type { Download } from '../../worker/storage/downloads.ts';
import { Badge, Button } from '../controls/elements.tsx';
import { download, DropZone, ImportStatus } from '../controls/files.tsx';
import { FailureNotice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import './storage.css';

function Section(props: { title: string; hint: string; children: ReactNode }): ReactNode {
  return (
    <section className="stack storage-section" aria-label={props.title}>
      <div>
        <h3>{props.title}</h3>
        <p className="hint">{props.hint}</p>
      </div>
      {props.children}
    </section>
  );
}

interface RowProps {
  name: ReactNode;
  note?: string;
  amount: ReactNode;
  children?: ReactNode;
}

function Row({ name, note, amount, children }: RowProps): ReactNode {
  return (
    <li>
      <div className="storage-name">
        <strong>{name}</strong> {note && <span className="hint">{note}</span>}
      </div>
      <span className="number">{amount}</span>
      {children}
    </li>
  );
}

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

function Downloads(): ReactNode {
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

const amountOf = (bytes?: number): string =>
  bytes === undefined ? 'out of reach' : bytes > 0 ? formatBytes(bytes) : 'stored';

function Plan({ plan: { app, model, trigger, encoderBytes } }: { plan: OfflinePlan }): ReactNode {
  const appAmount = amountOf(app.stored === 'current' ? 0 : app.missingBytes);
  return (
    <ul className="storage-list">
      <Row
        name="App and runtimes"
        note={app.stored === 'earlier' ? 'the stored copy is of an earlier version' : undefined}
        amount={appAmount}
      />
      <Row name="Model" note={shortName(model.name)} amount={amountOf(model.bytes)} />
      {trigger ? (
        <>
          <Row
            name="Trigger"
            note={trigger.name}
            amount={trigger.isStarter && appAmount !== 'stored' ? 'with the app' : 'stored'}
          />
          <Row name="Encoder" note={shortName(trigger.card.encoder.name)} amount={amountOf(encoderBytes)} />
        </>
      ) : (
        <Row name="Trigger" note="this model has none, and steers with each question’s own pair" amount="" />
      )}
    </ul>
  );
}

function NextStep(): ReactNode {
  const { plan, ready } = useStorage((state) => state.offline) ?? {};
  const loading = loadTask.useState((task) => task.running);
  if (ready) {
    return (
      <p className="row" role="status">
        <Badge tone="good">
          <Check aria-hidden /> Ready for offline
        </Badge>
        <span className="hint">Open this same address in this browser.</span>
      </p>
    );
  }
  const bytes = plan && planBytes(plan);
  return (
    <div className="row">
      <Button
        variant={plan ? 'primary' : 'plain'}
        disabled={loading}
        onClick={() => void (plan ? prepareOffline(plan) : planOffline())}
      >
        {bytes ? <DownloadIcon aria-hidden /> : <WifiOff aria-hidden />}
        {plan ? `Store all of it · ${bytes ? formatBytes(bytes) : 'no download'}` : 'Prepare for offline'}
      </Button>
      {!plan && <span className="hint">States the size first.</span>}
    </div>
  );
}

function Offline(): ReactNode {
  const plan = useStorage(({ offline }) => offline?.plan);
  const { running, failure } = offlineTask.useState();
  return (
    <Section title="Offline" hint="Keep the page and the chosen model working with no network and no server.">
      {plan && <Plan plan={plan} />}
      <FailureNotice failure={failure} />
      <TaskProgress task={offlineTask} label={plan ? 'Preparing for offline' : 'Looking up the sizes'} />
      {!running && <NextStep />}
    </Section>
  );
}

function OwnData(): ReactNode {
  const { stored } = useStorage();
  const { running, failure } = exportTask.useState();
  const reviews = begunReviews(useReviews());
  const reviewed = { folder: 'reviews', items: reviews.length, bytes: JSON.stringify(reviews).length };
  const own = [...(stored?.own ?? []), ...(reviews.length > 0 ? [reviewed] : [])];
  return (
    <Section
      title="Your data"
      hint="Logs, pairs, triggers, cases, reviews and calibrations move as one file. An import replaces nothing."
    >
      {own.length > 0 && (
        <ul className="storage-list storage-folders">
          {own.map(({ folder, items, bytes }) => (
            <Row key={folder} name={folder} note={countItems(items)} amount={formatBytes(bytes)} />
          ))}
        </ul>
      )}
      <FailureNotice failure={failure} />
      <ImportStatus />
      <TaskProgress task={exportTask} label="Packing your data" />
      {!running && (
        <div className="row storage-transfer">
          <Button disabled={own.length === 0} onClick={() => void exportData(download)}>
            <DownloadIcon aria-hidden /> Export all
          </Button>
          <DropZone expected="backup">Import an exported file</DropZone>
        </div>
      )}
    </Section>
  );
}

function Room(): ReactNode {
  const { room: { usage, quota } = {}, persistent } = useStorage();
  if (usage === undefined || !quota) return null;
  return (
    <div className="field">
      <span className="meter">
        <span style={{ width: `max(2px, ${(100 * usage) / quota}%)` }} />
      </span>
      <p className="hint number">
        {formatBytes(usage)} used of {isCapped({ usage, quota }) ? 'at least' : 'about'} {formatBytes(quota)}.{' '}
        {persistent
          ? 'The browser keeps it until you delete it.'
          : 'The browser may clear it when the disk runs low.'}
      </p>
    </div>
  );
}

export default function StoragePanel(): ReactNode {
  const info = useModel((model) => model.info);
  // A newly loaded model changes what is stored. A deletion also changes `info`, but refreshes the list itself.
  useEffect(() => {
    if (!storageTask.useState.getState().running) void refreshStorage();
  }, [info]);
  useEffect(forgetPlan, []);
  return (
    <>
      <Room />
      <TaskFailure task={storageTask} />
      <Downloads />
      <Offline />
      <OwnData />
    </>
  );
}
