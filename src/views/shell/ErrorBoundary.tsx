import { Component, type ReactNode } from 'react';
import { type Failure, failureOf } from '../../worker/job.ts';
import { Button } from '../controls/Button.tsx';
import { FailureNotice } from '../controls/Notice.tsx';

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
