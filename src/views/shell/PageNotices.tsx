import type { ReactNode } from 'react';
import { loadTask, useModel } from '../../state/model.ts';
import { startPage, startTask } from '../../state/start.ts';
import { setPickerOpen } from '../../state/view.ts';
import { Button } from '../controls/Button.tsx';
import { FailureNotice, Notice } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { LoadButton } from './LoadButton.tsx';

/** What concerns every tab: a model that is loading, failed to load, or was lost. */
export function PageNotices(): ReactNode {
  const loss = useModel((model) => model.loss);
  const notes = useModel((model) => model.info && model.notes);
  const failure = loadTask.useState((task) => task.failure);
  const startFailure = startTask.useState((task) => task.failure);
  return (
    <div className="page-notices">
      <TaskProgress task={loadTask} label="Loading the model" />
      <FailureNotice failure={failure ?? loss}>
        <LoadButton small label={failure?.code === 'download-failed' ? 'Resume' : 'Load again'} />
        <Button small onClick={() => setPickerOpen(true)}>
          Change model
        </Button>
      </FailureNotice>
      {notes && notes.length > 0 && (
        <Notice
          action={
            <Button small onClick={() => useModel.setState({ notes: [] })}>
              Dismiss
            </Button>
          }
        >
          {notes.join(' ')}
        </Notice>
      )}
      <FailureNotice failure={startFailure} onRetry={() => void startPage()} />
    </div>
  );
}
