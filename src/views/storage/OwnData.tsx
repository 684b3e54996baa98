import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { exportData, importData, transferTask, useStorage } from '../../state/storage.ts';
import { begunReviews, useReviews } from '../../state/train/review.ts';
import type { Imported } from '../../worker/storage/import.ts';
import { Button } from '../controls/Button.tsx';
import { download } from '../controls/download.ts';
import { DropZone } from '../controls/DropZone.tsx';
import { FailureNotice, Notice } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { Row, Section } from './Section.tsx';

const NAMES_SHOWN = 3;
const count = (items: number): string => (items === 1 ? '1 item' : `${items} items`);

function describeImport({ added, known, renamed }: Imported): string {
  const names = renamed.slice(0, NAMES_SHOWN).join(', ') + (renamed.length > NAMES_SHOWN ? ', …' : '');
  return [
    `Imported ${count(added + renamed.length)}.`,
    known > 0 && `Skipped ${count(known)} that you have already.`,
    renamed.length > 0 && `Where yours of the same name differs, both are kept: ${names}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function OwnData(): ReactNode {
  const { stored, imported } = useStorage();
  const { running, failure } = transferTask.useState();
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
            <Row key={folder} name={folder} note={count(items)} amount={formatBytes(bytes)} />
          ))}
        </ul>
      )}
      <FailureNotice failure={failure} />
      <div role="status">{imported && <Notice>{describeImport(imported)}</Notice>}</div>
      <TaskProgress task={transferTask} label="Reading your data" />
      {!running && (
        <div className="storage-transfer">
          <Button disabled={own.length === 0} onClick={() => void exportData(download)}>
            <Download aria-hidden /> Export all
          </Button>
          <DropZone accept=".zip" onFiles={([file]) => void importData(file)}>
            Import an exported file
          </DropZone>
        </div>
      )}
    </Section>
  );
}
