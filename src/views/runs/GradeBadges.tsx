import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { choiceLetter, type Question } from '../../core/question.ts';
import type { Grade } from '../../core/run.ts';
import { Badge } from '../controls/Badge.tsx';

export function GradeBadges({ grade, question }: { grade?: Grade; question: Question }): ReactNode {
  if (!grade) return null;
  const { answer, correct, source, looping } = grade;
  const said =
    typeof answer === 'number'
      ? `(${choiceLetter(answer)}) ${question.choices[answer] ?? ''}`
      : (answer ?? 'no answer');
  return (
    <>
      {correct === null ? (
        <Badge>Answer: {said}</Badge>
      ) : (
        <Badge tone={correct ? 'good' : 'bad'}>
          {correct ? <Check aria-hidden /> : <X aria-hidden />}
          {correct ? 'Right' : 'Wrong'}: {said}
        </Badge>
      )}
      {source === 'forced' && (
        <span
          className="hint"
          title="The answer was not parsed from the text. It is the one that the model finds likeliest after that text."
        >
          forced
        </span>
      )}
      {looping && <Badge tone="fire">looping</Badge>}
    </>
  );
}
