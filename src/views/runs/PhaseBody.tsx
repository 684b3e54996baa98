import { GitCompareArrows } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { Phase } from '../../core/run.ts';
import { Button } from '../controls/Button.tsx';
import { PhaseText } from './PhaseText.tsx';

const WordDiff = lazy(() => import('./WordDiff.tsx'));

interface Props {
  /** Absent while the model is still on its way to this phase. */
  phase?: Phase;
  /** What the model is doing until then. */
  awaiting?: string;
  streaming: boolean;
  /** With this, the text can also be seen as a word diff against it. */
  baseline?: string;
  /** Stands below the text: the grade. */
  children?: ReactNode;
}

export function PhaseBody({ phase, awaiting, streaming, baseline, children }: Props): ReactNode {
  const [comparing, setComparing] = useState(false);
  const comparable = phase !== undefined && baseline !== undefined && !streaming;
  const text = phase ? <PhaseText {...{ phase, streaming }} /> : <p className="hint streaming">{awaiting}</p>;
  return (
    <>
      {comparable && comparing ? (
        <Suspense fallback={text}>
          <WordDiff before={baseline} after={phase.text} />
        </Suspense>
      ) : (
        text
      )}
      <div className="phase-foot row">
        {children}
        {comparable && (
          <Button
            variant="quiet"
            small
            className="push"
            title="Word by word, against the first answer"
            aria-pressed={comparing}
            onClick={() => setComparing(!comparing)}
          >
            <GitCompareArrows aria-hidden /> Diff
          </Button>
        )}
      </div>
    </>
  );
}
