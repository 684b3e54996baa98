import type { ReactNode } from 'react';
import { describeProgress } from '../../core/progress.ts';
import type { Task } from '../../state/task.ts';
import { Button } from './Button.tsx';

interface Props {
  task: Task;
  /** Shown until the task reports a label of its own. */
  label: string;
  onCancel?: () => void;
}

/** Amount, speed and time left of a running task, and a way to stop it. */
export function TaskProgress({ task, label, onCancel = task.cancel }: Props): ReactNode {
  const { running, progress, pace } = task.useState();
  if (!running) return null;
  const percent = progress?.total ? (100 * progress.done) / progress.total : undefined;
  return (
    <div className="progress">
      <div className="progress-text">
        <span>{progress?.label ?? label}</span>
        <span className="hint number">{progress && describeProgress(progress, pace)}</span>
      </div>
      <div
        className="progress-track"
        role="progressbar"
        aria-label={label}
        aria-valuenow={percent && Math.round(percent)}
      >
        <div style={{ width: `${percent ?? 100}%` }} />
      </div>
      <Button small onClick={onCancel}>
        Cancel
      </Button>
    </div>
  );
}
