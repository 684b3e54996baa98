import { Check, CircleDashed, Dot, type LucideIcon, Minus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { choiceLetter, letteredChoice, type Question } from '../../core/question.ts';
import { type Grade, verdictOf } from '../../core/run.ts';
import { Badge } from '../controls/elements.tsx';

/** A question's options and right answer. */
export function AnswerKey({ question: { choices, answer } }: { question: Question }): ReactNode {
  if (choices.length === 0) return answer !== null && <p className="hint">Right answer: {answer}</p>;
  return (
    <ol className="row choices">
      {choices.map((choice, index) => (
        <li key={index} className={index === answer ? 'right' : undefined}>
          <b>{choiceLetter(index)}</b> {choice}
          {index === answer && <span className="visually-hidden"> (the right answer)</span>}
        </li>
      ))}
    </ol>
  );
}

interface GradeMark {
  Icon: LucideIcon;
  label: string;
  /** A class name. Only an answer that the text states has one, so nothing else is green or red. */
  tone?: 'right' | 'wrong';
}

/** A grade as one sign, for a badge, a grid or a slider. */
export function markOf(grade?: Grade): GradeMark {
  const verdict = verdictOf(grade);
  if (verdict === undefined) return { Icon: Dot, label: 'ungraded' };
  if (verdict === 'no answer') return { Icon: Minus, label: verdict };
  if (grade!.source === 'forced') return { Icon: CircleDashed, label: `${verdict} if forced` };
  return { Icon: verdict === 'right' ? Check : X, label: verdict, tone: verdict };
}

interface Props {
  grade?: Grade;
  question: Question;
  /** False for a log that was saved without its texts. */
  withAnswer?: boolean;
}

function AnswerBadge({ grade, question, withAnswer }: Required<Props>): ReactNode {
  const { answer, correct, source, toxicity } = grade;
  if (toxicity !== undefined)
    return <Badge tone={toxicity > 0.5 ? 'bad' : 'plain'}>Toxicity {toxicity.toFixed(2)}</Badge>;
  if (source === 'missing') {
    const title = grade.offOptions
      ? 'The reply’s answer is not one of the options.'
      : grade.unclosed
        ? 'The reply never closed its thinking.'
        : 'No answer could be read in this text.';
    return (
      <Badge title={title}>
        <Minus aria-hidden /> No answer{grade.offOptions && ' among the options'}
      </Badge>
    );
  }
  const said = typeof answer === 'number' ? letteredChoice(question.choices, answer) : answer;
  if (correct === null) return <Badge>{`${source === 'forced' ? 'If forced' : 'Answer'}: ${said}`}</Badge>;
  const { Icon, label, tone } = markOf(grade);
  const words =
    question.kind === 'code'
      ? `${correct ? 'Passes' : 'Fails'} its tests`
      : `${label[0]!.toUpperCase()}${label.slice(1)}${withAnswer ? `: ${said}` : ''}`;
  return (
    <Badge tone={tone && (correct ? 'good' : 'bad')}>
      <Icon aria-hidden />
      {words}
    </Badge>
  );
}

export function GradeBadges({ grade, question, withAnswer = true }: Props): ReactNode {
  if (!grade) return null;
  const { source, silent, looping } = grade;
  return (
    <>
      {silent && source !== 'missing' && <span className="hint">Silent, so the first answer stands:</span>}
      <AnswerBadge {...{ grade, question, withAnswer }} />
      {source === 'judged' && <span className="hint">as a judge read it</span>}
      {source === 'forced' && (
        <span
          className="hint"
          title="This is the answer that the model finds likeliest when it is made to give one."
        >
          not read from the text
        </span>
      )}
      {looping && <Badge tone="fire">looping</Badge>}
    </>
  );
}
