import type { ComponentProps } from 'react';
import { holdsModelFiles } from '../../state/local-model.ts';

/** Spread on a tab, to take files that are dropped anywhere on it. A model's are left to the picker. */
export function fileDrop(onFiles: (files: [File, ...File[]]) => unknown): ComponentProps<'div'> {
  return {
    onDragOver: (event) => event.dataTransfer.types.includes('Files') && event.preventDefault(),
    onDrop(event) {
      const [first, ...rest] = event.dataTransfer.files;
      // A drop zone has taken it already.
      if (event.defaultPrevented || !first || holdsModelFiles(event.dataTransfer)) return;
      event.preventDefault();
      onFiles([first, ...rest]);
    },
  };
}
