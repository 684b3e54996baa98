import type { ReactNode } from 'react';
import type { Question } from '../../core/question.ts';
import { pose, questionText } from '../../prompting/pose.ts';
import { useSettings } from '../../state/settings.ts';
import { FIRST_QUESTIONS } from '../../tasks/datasets/dataset.ts';
import { withShuffledChoices } from '../../tasks/select.ts';
import { AnswerKey } from '../runs/AnswerKey.tsx';

const TITLE = 'The first questions, as the model gets them';

function Key({ question, hidesOptions }: { question: Question; hidesOptions: boolean }): ReactNode {
  const { kind, answer, aliases } = question;
  if (kind === 'code' || kind === 'continuation') return null;
  return (
    <div className="first-key">
      {hidesOptions && <p className="hint">The model does not see these options:</p>}
      <AnswerKey question={question} />
      {aliases && <p className="hint">Also right: {aliases.join(' · ')}</p>}
      {answer === null && <p className="hint">No right answer, so it is not graded.</p>}
    </div>
  );
}

/** The first messages of a run under the prompts in force, each beside its key. */
export function FirstQuestions({ questions }: { questions: Question[] }): ReactNode {
  const prompts = useSettings((settings) => settings.prompts);
  const options = useSettings((settings) => settings.options);
  return (
    <section className="field" aria-label={TITLE}>
      <h3 className="eyebrow">{TITLE}</h3>
      <ol className="first-questions">
        {questions
          .slice(0, FIRST_QUESTIONS)
          .map(withShuffledChoices)
          .map((question, index) => (
            <li key={question.id}>
              <div
                className={`prose ${question.kind === 'code' ? 'code' : ''}`}
                role="group"
                aria-label={`Message ${index + 1}`}
                tabIndex={0}
              >
                {pose(question, { prompts, options }).task}
              </div>
              <Key
                question={question}
                hidesOptions={
                  question.choices.length > 0 && questionText(question, { options }) === question.question
                }
              />
            </li>
          ))}
      </ol>
    </section>
  );
}
