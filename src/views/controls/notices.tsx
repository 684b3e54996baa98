import { TriangleAlert, X } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import type { ErrorCode } from '../../core/errors.ts';
import { describeProgress } from '../../core/progress.ts';
import type { Task } from '../../state/task.ts';
import { type Failure, failureOf } from '../../worker/job.ts';
import { Button } from './elements.tsx';
import { pageText } from './page-text.ts';

const TITLES: Record<ErrorCode, string> = {
  'bad-input': 'That can’t be used',
  'model-not-found': 'No such model',
  'model-gated': 'This model is gated',
  'unsupported-model': 'This model is not supported',
  'damaged-file': 'A file is damaged',
  'download-failed': 'The download failed',
  'storage-full': 'Storage is full',
  locked: 'Another tab is using this',
  'backend-unavailable': 'That backend is not available',
  'out-of-memory': 'Out of memory',
  'device-lost': 'The model’s device was lost',
  'context-full': 'The text is too long',
  'non-finite': 'The model’s numbers overflowed',
  'judge-failed': 'The judge failed',
  'plugin-failed': 'A plug-in is needed',
  'server-failed': 'The model’s server failed',
};

interface FailureProps {
  failure?: Failure;
  onRetry?: () => void;
  /** Other ways out. */
  children?: ReactNode;
}

/** Says what went wrong. */
export function FailureNotice({ failure, onRetry, children }: FailureProps): ReactNode {
  if (!failure) return null;
  return (
    <div className="notice bad" role="alert">
      <TriangleAlert aria-hidden />
      <p>
        <strong>{failure.code ? TITLES[failure.code] : 'Something went wrong'}.</strong>{' '}
        {pageText(failure.message)}
      </p>
      {onRetry && (
        <Button small onClick={onRetry}>
          Try again
        </Button>
      )}
      {children}
    </div>
  );
}

export function CloseButton({ onClick }: { onClick: () => void }): ReactNode {
  return (
    <Button small variant="quiet" aria-label="Close this message" onClick={onClick}>
      <X aria-hidden />
    </Button>
  );
}

interface TaskFailureProps extends Omit<FailureProps, 'failure'> {
  task: Task;
  /** For work whose failure leaves nothing to mend, such as opening a file. */
  closable?: boolean;
}

export function TaskFailure({ task, closable, children, ...rest }: TaskFailureProps): ReactNode {
  return (
    <FailureNotice failure={task.useState((state) => state.failure)} {...rest}>
      {children}
      {closable && <CloseButton onClick={() => task.useState.setState({ failure: undefined })} />}
    </FailureNotice>
  );
}

export function Notice({ children, action }: { children: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="notice">
      <p>{children}</p>
      {action}
    </div>
  );
}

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
      <div className="row progress-text">
        <span>{progress?.label ?? label}</span>
        <span className="hint number">{progress && describeProgress(progress, pace)}</span>
      </div>
      <div
        className="meter"
        role="progressbar"
        aria-label={label}
        aria-valuenow={percent && Math.round(percent)}
      >
        <span style={{ width: `${percent ?? 100}%` }} />
      </div>
      <Button small onClick={onCancel}>
        Cancel
      </Button>
    </div>
  );
}

/** Keeps a tab that fails to load or draw from blanking the page. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { failure?: Failure }> {
  override state: { failure?: Failure } = {};

  static getDerivedStateFromError(error: unknown): { failure: Failure } {
    return { failure: failureOf(error) };
  }

  override render(): ReactNode {
    if (!this.state.failure) return this.props.children;
    return (
      <div className="page">
        <FailureNotice failure={this.state.failure}>
          <Button small onClick={() => location.reload()}>
            Reload the page
          </Button>
        </FailureNotice>
      </div>
    );
  }
}
