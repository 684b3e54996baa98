import type { ChangeEvent, ReactNode } from 'react';
import { chooseFiles } from '../../state/local-model.ts';

function take({ target }: ChangeEvent<HTMLInputElement>): void {
  if (target.files?.length) void chooseFiles([...target.files]);
  target.value = '';
}

export function LocalFiles(): ReactNode {
  return (
    <p className="hint local-files">
      From this device: drop a model or an adapter anywhere on the page, or choose{' '}
      <label>
        GGUF files
        <input type="file" className="visually-hidden" accept=".gguf" multiple onChange={take} />
      </label>{' '}
      or{' '}
      <label>
        a folder
        <input type="file" className="visually-hidden" {...{ webkitdirectory: '' }} onChange={take} />
      </label>
      .
    </p>
  );
}
