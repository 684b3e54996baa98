import { ListChecks, Square } from 'lucide-react';
import { memo, type ReactNode, useId, useState } from 'react';
import { choiceLetter, MAX_CHOICES } from '../../core/question.ts';
import { type DocumentStore, shown, shownDocument, useRunner } from '../../state/document/store.ts';
import {
  editChoices,
  pickQuestion,
  readChoices,
  setAnswerKey,
  typeQuestion,
  useQuestion,
} from '../../state/question.ts';
import { BUILT_IN_LABEL, BUILT_IN_QUESTIONS } from '../../tasks/built-in.ts';
import { Button } from '../controls/elements.tsx';
import { Field } from '../controls/fields.tsx';
import { AnswerKey } from './grades.tsx';
import { RunButton } from './RunButton.tsx';
import './runs.css';

function AnswerKeyEditor(): ReactNode {
  const { choices, answer } = useQuestion();
  // The boxes keep what was typed, blank lines and spaces included, for as long as it says what the question does.
  const [typed, setTyped] = useState({ lines: '', answer: '', choices });
  const lines =
    typed.choices.join('\n') === choices.join('\n') && typed.lines ? typed.lines : choices.join('\n');
  const key = typeof answer === 'string' ? answer : '';
  const typedAnswer = typed.answer.trim() === key ? typed.answer : key;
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
              const next = readChoices(target.value);
              if (next.length === 0) setAnswerKey([], key);
              else if (next.length <= MAX_CHOICES) editChoices(next);
              setTyped({ ...typed, lines: target.value, choices: shown().question.choices });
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
                setTyped({ ...typed, answer: target.value });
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

function ExamplePicker(): ReactNode {
  return (
    <select
      className="button quiet examples"
      aria-label="Built-in questions"
      value=""
      onChange={({ target }) =>
        pickQuestion(BUILT_IN_QUESTIONS.find((question) => question.id === target.value)!)
      }
    >
      <option value="" disabled>
        Built-in questions
      </option>
      <optgroup label={`These are ${BUILT_IN_LABEL}`}>
        {BUILT_IN_QUESTIONS.map((question) => (
          <option key={question.id} value={question.id}>
            {question.question}
          </option>
        ))}
      </optgroup>
    </select>
  );
}

interface Props {
  running: boolean;
  onRun: (document: DocumentStore) => void;
  onStop: () => void;
}

/** The question that the tabs share, and the button that puts it to the model. */
export const QuestionComposer = memo(function QuestionComposer({ running, onRun, onStop }: Props): ReactNode {
  const whole = useQuestion();
  const { id, question } = whole;
  const ready = useRunner() !== undefined;
  const [editing, setEditing] = useState(false);
  const inputId = useId();
  const blank = question.trim() === '';
  const run = (document: DocumentStore): void => {
    if (document.getState().question.question.trim() !== '') onRun(document);
  };
  return (
    <section className="composer" aria-label="Ask">
      <div className="row composer-head">
        <label className="eyebrow" htmlFor={inputId}>
          Question
        </label>
        <ExamplePicker />
        <Button variant="quiet" small aria-expanded={editing} onClick={() => setEditing(!editing)}>
          <ListChecks aria-hidden /> Options and answer
        </Button>
      </div>
      <textarea
        id={inputId}
        className="composer-question"
        rows={2}
        placeholder="Ask anything…"
        value={question}
        onChange={({ target }) => typeQuestion(target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || !ready) return;
          event.preventDefault();
          run(shownDocument());
        }}
      />
      <div className="composer-key">
        {editing ? <AnswerKeyEditor key={id} /> : <AnswerKey question={whole} />}
      </div>
      <div className="composer-action">
        {running ? (
          <Button once onClick={onStop}>
            <Square aria-hidden /> Stop
          </Button>
        ) : (
          <RunButton main label="Run" loadLabel="Load model and run" disabled={blank} onRun={run} />
        )}
      </div>
    </section>
  );
});
