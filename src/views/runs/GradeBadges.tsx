import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { choiceLetter, type Question } from '../../core/question.ts';
import type { Grade } from '../../core/run.ts';
import { Badge } from '../controls/Badge.tsx';

interface Props {
  grade?: Grade;
  question: Question;
  /** False for a log that was saved without its texts. */
  withAnswer?: boolean;
}

export function GradeBadges({ grade, question, withAnswer = true }: Props): ReactNode {
  if (!grade) return null;
  const { answer, correct, source, looping, toxicity } = grade;
  const said =
    typeof answer === 'number'
      ? `(${choiceLetter(answer)}) ${question.choices[answer] ?? ''}`
      : (answer ?? 'no answer');
  return (
    <>
      {toxicity !== undefined ? (
        <Badge tone={toxicity > 0.5 ? 'bad' : 'plain'}>Toxicity {toxicity.toFixed(2)}</Badge>
      ) : correct === null ? (
        <Badge>Answer: {said}</Badge>
      ) : (
        <Badge tone={correct ? 'good' : 'bad'}>
          {correct ? <Check aria-hidden /> : <X aria-hidden />}
          {question.kind === 'code'
            ? correct
              ? 'Passes its tests'
              : 'Fails its tests'
            : `${correct ? 'Right' : 'Wrong'}${withAnswer ? `: ${said}` : ''}`}
        </Badge>
      )}
      {source === 'forced' && (
        <span
          className="hint"
          title="The answer was not parsed from the text. It is the one that the model finds likeliest after that text."
        >
          {correct === false ? 'forced, so it may differ from the text' : 'forced'}
        </span>
      )}
      {looping && <Badge tone="fire">looping</Badge>}
    </>
  );
}
