import type { ReactNode } from 'react';
import { confirmDeletions, undoDeletion, undoTask, useDeleted } from '../../state/stored-work.ts';
import { Button } from '../controls/elements.tsx';
import { TaskFailure } from '../controls/notices.tsx';

export function UndoNotice(): ReactNode {
  const { deleted } = useDeleted();
  const last = deleted.at(-1);
  return (
    <>
      <TaskFailure task={undoTask} closable />
      {last && (
        <div className="notice" role="status">
          <p>
            Deleted <q>{last.name}</q>
            {deleted.length > 1 && `, and ${deleted.length - 1} more before it`}.
          </p>
          <Button small once onClick={() => void undoDeletion()}>
            Undo
          </Button>
          <Button small once variant="quiet" onClick={() => void confirmDeletions()}>
            Delete for good
          </Button>
        </div>
      )}
    </>
  );
}
