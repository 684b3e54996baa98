import { Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';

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
