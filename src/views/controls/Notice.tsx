import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ErrorCode } from '../../core/errors.ts';
import type { Task } from '../../state/task.ts';
import type { Failure } from '../../worker/job.ts';
import { Button } from './Button.tsx';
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

export function TaskFailure({ task }: { task: Task }): ReactNode {
  return <FailureNotice failure={task.useState((state) => state.failure)} />;
}

export function Notice({ children, action }: { children: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="notice">
      <p>{children}</p>
      {action}
    </div>
  );
}
