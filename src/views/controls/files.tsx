import { Upload } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { holdsModelFiles } from '../../state/local-model.ts';

interface Props {
  accept?: string;
  multiple?: boolean;
  /** Chooses a folder. A dropped one is left to the page, which reads it as a model. */
  folder?: boolean;
  onFiles: (files: [File, ...File[]]) => void;
  children: ReactNode;
}

/** Takes files that are dropped on it or chosen through it. */
export function DropZone({ accept, multiple, folder, onFiles, children }: Props): ReactNode {
  const [over, setOver] = useState(false);
  const take = (list: FileList | null): void => {
    const [first, ...rest] = list ?? [];
    if (first) onFiles([first, ...rest]);
  };
  return (
    <label
      className={`dropzone ${over ? 'over' : ''}`}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        setOver(false);
        if (folder) return;
        event.preventDefault();
        take(event.dataTransfer.files);
      }}
    >
      <Upload aria-hidden />
      <span>{children}</span>
      <input
        type="file"
        className="visually-hidden"
        {...{ accept, multiple, webkitdirectory: folder ? '' : undefined }}
        onChange={({ target }) => {
          take(target.files);
          // Without this, choosing the same file again fires no event.
          target.value = '';
        }}
      />
    </label>
  );
}

/** Spread on a tab, to take files that are dropped anywhere on it. A model's are left to the picker. */
export function fileDrop(onFiles: (files: [File, ...File[]]) => unknown): ComponentProps<'div'> {
  return {
    onDragOver: (event) => event.dataTransfer.types.includes('Files') && event.preventDefault(),
    onDrop(event) {
      const [first, ...rest] = event.dataTransfer.files;
      // The default is prevented where a drop zone has taken the files.
      if (event.defaultPrevented || !first || holdsModelFiles(event.dataTransfer)) return;
      event.preventDefault();
      onFiles([first, ...rest]);
    },
  };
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
