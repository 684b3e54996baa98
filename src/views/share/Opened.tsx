import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import { holdsModelFiles } from '../../state/local-model.ts';
import { noteChange, openTask } from '../../state/share/address.ts';
import { useCurrentReceived } from '../../state/share/received.ts';
import { Button } from '../controls/elements.tsx';
import { TaskFailure } from '../controls/notices.tsx';

const LinkBanner = lazy(() => import('./LinkBanner.tsx'));

function allowDrop(event: DragEvent): void {
  if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
}

function takeDrop(event: DragEvent): void {
  const files = [...(event.dataTransfer?.files ?? [])];
  // A tab or a drop zone has taken the files already, or the model picker will.
  if (event.defaultPrevented || files.length === 0 || holdsModelFiles(event.dataTransfer!)) return;
  event.preventDefault();
  void openTask
    .start(async () => (await import('../../state/share/drop.ts')).openDropped(files))
    .then(noteChange);
}

/** Share's own files open as cases even over a tab that takes other files. */
function takeOwnDrop(event: DragEvent): void {
  const isOwn = /\.thinktwice( \(\d+\))?\.json$/.test(event.dataTransfer?.files[0]?.name ?? '');
  if (!isOwn || (event.target as Element).closest('.dropzone')) return;
  event.stopPropagation();
  takeDrop(event);
}

/** What came by link or by a file dropped on the page, or why it did not open. */
export function Opened(): ReactNode {
  const received = useCurrentReceived();
  useEffect(() => {
    const gone = new AbortController();
    addEventListener('dragover', allowDrop, gone);
    addEventListener('drop', takeDrop, gone);
    addEventListener('drop', takeOwnDrop, { capture: true, signal: gone.signal });
    return () => gone.abort();
  }, []);
  return (
    <>
      <div className="page-notices">
        <TaskFailure task={openTask}>
          <Button small onClick={openTask.cancel}>
            Dismiss
          </Button>
        </TaskFailure>
      </div>
      <Suspense>{received && <LinkBanner received={received} />}</Suspense>
    </>
  );
}
