import { type ReactNode, useState } from 'react';
import { choiceLetter, MAX_CHOICES } from '../../core/question.ts';
import { readChoices, setAnswerKey, useQuestion } from '../../state/question.ts';
import { Field } from '../controls/Field.tsx';

export function AnswerKeyEditor(): ReactNode {
  const { choices, answer } = useQuestion();
  // The boxes keep what was typed, blank lines and spaces included; the question gets it tidied.
  const [lines, setLines] = useState(choices.join('\n'));
  const [typedAnswer, setTypedAnswer] = useState(typeof answer === 'string' ? answer : '');
  const tooMany = readChoices(lines).length > MAX_CHOICES;
  return (
    <div className="answer-key-editor">
      <Field
        label="Options"
        hint="One a line. Leave empty for an open question."
        error={tooMany ? `A question has at most ${MAX_CHOICES} options.` : undefined}
      >
        {(attributes) => (
          <textarea
            className="input"
            value={lines}
            onChange={({ target }) => {
              setLines(target.value);
              const next = readChoices(target.value);
              if (next.length <= MAX_CHOICES) setAnswerKey(next, next.length > 0 ? answer : typedAnswer);
            }}
            {...attributes}
          />
        )}
      </Field>
      <Field label="Right answer" hint="With one, replies are graded. The model never sees it.">
        {(attributes) =>
          choices.length > 0 ? (
            <select
              className="input"
              value={answer ?? ''}
              onChange={({ target }) =>
                setAnswerKey(choices, target.value === '' ? null : Number(target.value))
              }
              {...attributes}
            >
              <option value="">Unknown</option>
              {choices.map((choice, index) => (
                <option key={index} value={index}>
                  ({choiceLetter(index)}) {choice}
                </option>
              ))}
            </select>
          ) : (
            <input
              className="input"
              value={typedAnswer}
              onChange={({ target }) => {
                setTypedAnswer(target.value);
                setAnswerKey([], target.value);
              }}
              {...attributes}
            />
          )
        }
      </Field>
    </div>
  );
}
