import { GitCompareArrows } from 'lucide-react';
import { type ComponentProps, lazy, memo, type ReactNode, Suspense, useState } from 'react';
import type { Phase } from '../../core/run.ts';
import { Button } from '../controls/elements.tsx';
import type { Stretch } from './blocks.ts';
import { countTokens } from './format.ts';
import { useLit } from './lit.ts';
import { Passage } from './Passage.tsx';
import { PICKING_KEYS, useTokenKeys } from './Replies.tsx';
import { TextBox } from './TextBox.tsx';
import { answerText, nextAfter, partsOf, ThinkingFold } from './thinking.tsx';
import './runs.css';

interface PhaseHeadProps {
  title: string;
  /** The phase's place in the method. */
  step?: number;
  tokens?: number;
  /** "unfinished" is a phase of a run that was stopped or failed. */
  end?: Phase['end'] | 'unfinished';
  /** Further cost, after a plus sign: "58 for the pair". */
  charged?: string;
  children?: ReactNode;
}

/** A phase's name, and what it cost. */
export function PhaseHead({ title, step, tokens, end, charged, children }: PhaseHeadProps): ReactNode {
  return (
    <div className="row phase-head">
      {step && (
        <span className="phase-step" aria-hidden>
          {step}
        </span>
      )}
      <h2>{title}</h2>
      {children}
      {tokens !== undefined && (
        <span className="hint number push">
          {countTokens(tokens)}
          {end === 'length' && ', cut off'}
          {end === 'loop' && ', stopped in a loop'}
          {end === 'unfinished' && ', unfinished'}
          {charged && ` + ${charged}`}
        </span>
      )}
    </div>
  );
}

interface PhaseTextProps {
  phase: Phase;
  streaming?: boolean;
  /** The run was stopped or failed in this phase. */
  unfinished?: boolean;
}

/** What a model wrote in one phase, coloured by its uncertainty. */
export const PhaseText = memo(function PhaseText({
  phase,
  streaming = false,
  unfinished,
}: PhaseTextProps): ReactNode {
  const [stepped, setSought] = useState<number>();
  const { forced, tokens, thinking } = phase;
  const { thought, answer } = partsOf(phase);
  const sought = useLit(tokens).litFrom ?? stepped;
  const keysOf = (part: Stretch): ComponentProps<'div'> => ({
    onKeyDown: (event) => tokenKeys(event, part),
    onBlur: () => setSought(undefined),
  });
  const tokenKeys = useTokenKeys(tokens, stepped, setSought);
  if (!streaming && !forced && tokens.length === 0)
    return <p className="hint">The model ended its turn without a word.</p>;
  const isThinking = thinking?.closed === false;
  return (
    <>
      {thought && (
        <ThinkingFold
          phase={phase}
          ended={!streaming && !unfinished}
          onSeek={(indices) => setSought(nextAfter(indices, stepped))}
        >
          <TextBox
            aria-label={`Thinking. ${PICKING_KEYS}`}
            {...keysOf(thought)}
            sought={sought}
            follows={streaming && isThinking}
          >
            <Passage {...{ tokens, sought, ...thought }} isThinking streaming={streaming && isThinking} />
          </TextBox>
        </ThinkingFold>
      )}
      {!isThinking && (
        <div role="group" tabIndex={0} aria-label={`Text. ${PICKING_KEYS}`} {...keysOf(answer)}>
          <Passage {...{ tokens, sought, streaming, ...answer }} />
        </div>
      )}
    </>
  );
});

const WordDiff = lazy(() => import('./WordDiff.tsx'));

interface PhaseBodyProps {
  /** Absent while the model is still on its way to this phase. */
  phase?: Phase;
  /** What the model is doing until then. */
  awaiting?: string;
  streaming: boolean;
  unfinished?: boolean;
  /** With this, the answer can also be seen as a word diff against that phase's. */
  baseline?: Phase;
  /** Stands below the text: the grade. */
  children?: ReactNode;
}

const hasAnswer = (phase?: Phase): phase is Phase => phase !== undefined && phase.thinking?.closed !== false;

export function PhaseBody({
  phase,
  awaiting,
  streaming,
  unfinished,
  baseline,
  children,
}: PhaseBodyProps): ReactNode {
  const [comparing, setComparing] = useState(false);
  const comparable = hasAnswer(phase) && hasAnswer(baseline) && !streaming;
  const text = phase ? (
    <PhaseText {...{ phase, streaming, unfinished }} />
  ) : (
    <p className="hint streaming">{awaiting}</p>
  );
  return (
    <>
      {comparable && comparing ? (
        <Suspense fallback={text}>
          <WordDiff before={answerText(baseline)} after={answerText(phase)} />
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
