import { Upload } from 'lucide-react';
import { type ChangeEvent, type ReactNode, useState } from 'react';
import { importTask, type Offer, openChosen, openDropped } from '../../state/files/drop.ts';
import { useView } from '../../state/view.ts';
import { CloseButton, TaskFailure, TaskProgress } from './notices.tsx';

/** For a file input's `onChange`. */
export function takeChosen({ target }: ChangeEvent<HTMLInputElement>, offer: Offer): void {
  if (target.files?.length) void openChosen([...target.files], offer);
  // Without this, choosing the same file again fires no event.
  target.value = '';
}

/** Takes whatever is dropped outside a drop zone. */
export function takeDrops(): void {
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;
  addEventListener('dragover', (event) => hasFiles(event) && event.preventDefault());
  addEventListener('drop', (event) => {
    if (event.defaultPrevented || !hasFiles(event)) return;
    event.preventDefault();
    openDropped(event.dataTransfer!);
  });
}

interface Props extends Offer {
  /** Chooses a folder. */
  folder?: boolean;
  children: ReactNode;
}

/** Asks for one kind of file, and takes any. */
export function DropZone({ folder, children, ...offer }: Props): ReactNode {
  const [over, setOver] = useState(false);
  return (
    <label
      className={`dropzone ${over ? 'over' : ''}`}
      onDragOver={() => setOver(true)}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        setOver(false);
        event.preventDefault();
        openDropped(event.dataTransfer, offer);
      }}
    >
      <Upload aria-hidden />
      <span>{children}</span>
      <input
        type="file"
        className="visually-hidden"
        {...{ multiple: true, webkitdirectory: folder ? '' : undefined }}
        onChange={(event) => takeChosen(event, offer)}
      />
    </label>
  );
}

/** How opening the last files goes, and what came of it. */
export function ImportStatus(): ReactNode {
  const notes = useView((view) => view.fileNotes);
  return (
    <>
      <TaskProgress task={importTask} label="Opening" />
      <TaskFailure task={importTask} closable />
      {notes.length > 0 && (
        <div className="notice" role="status">
          <p>{notes.join(' ')}</p>
          <CloseButton onClick={() => useView.setState({ fileNotes: [] })} />
        </div>
      )}
    </>
  );
}

/** Hands a file to the browser's downloads. */
export function download(name: string, content: Blob | string): void {
  const link = document.createElement('a');
  // A type that says nothing keeps the browser from changing the name's ending.
  link.href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
