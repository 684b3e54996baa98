import type { ReactNode } from 'react';
import { choiceLetter, type Question } from '../../core/question.ts';

/** A question's options and right answer. */
export function AnswerKey({ question: { choices, answer } }: { question: Question }): ReactNode {
  if (choices.length === 0) return answer !== null && <p className="hint">Right answer: {answer}</p>;
  return (
    <ol className="choices">
      {choices.map((choice, index) => (
        <li key={index} className={index === answer ? 'right' : undefined}>
          <b>{choiceLetter(index)}</b> {choice}
          {index === answer && <span className="visually-hidden"> (the right answer)</span>}
        </li>
      ))}
    </ol>
  );
}
