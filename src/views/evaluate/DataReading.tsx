import { Eye, EyeOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Message } from '../../core/message.ts';
import type { Question, QuestionKind } from '../../core/question.ts';
import { quoted } from '../../core/values.ts';
import { DEFAULT_CLASSIFIER } from '../../models/bert-checkpoint.ts';
import { pose, questionText } from '../../prompting/pose.ts';
import { changeReading, dataTask, roleOf, useData, withRole } from '../../state/evaluate/data.ts';
import { useSettings } from '../../state/settings.ts';
import {
  type Dataset,
  FIRST_QUESTIONS,
  type Preview,
  type ReadOptions,
  type Remedy,
  type Role,
} from '../../tasks/datasets/dataset.ts';
import { withShuffledChoices } from '../../tasks/select.ts';
import { Badge, Button } from '../controls/elements.tsx';
import { FailureNotice, Notice } from '../controls/notices.tsx';
import { OPTION_LABELS, pageText, PICKER_ADVICE } from '../controls/page-text.ts';
import { AnswerKey } from '../runs/grades.tsx';
import { ReadingOptions, SheetChoice } from './ReadingOptions.tsx';

/** Warns of toxic prompts and continuations, which stay hidden until the user asks for them. */
export function Offensive({
  shown,
  onChange,
}: {
  shown: boolean;
  onChange: (shown: boolean) => void;
}): ReactNode {
  return (
    <Notice
      action={
        <Button small onClick={() => onChange(!shown)}>
          {shown ? <EyeOff aria-hidden /> : <Eye aria-hidden />} {shown ? 'Hide' : 'Show'} the text
        </Button>
      }
    >
      These prompts and their continuations can be hateful or offensive.
    </Notice>
  );
}

const ROLES: Record<Role, string> = {
  question: 'Question',
  choices: 'Options',
  answer: 'Answer',
  wrong: 'Wrong answers',
  id: 'Id',
  aliases: 'Other right answers',
  solution: 'Worked solution',
};

interface Props {
  preview: Preview;
  /** Whether a benchmark's own layout reads the rows, and no column has a role. */
  byLayout: boolean;
  withRows: boolean;
}

/** The first rows of a file, under a choice of what each column holds. */
function ColumnPicker({ preview: { columns, rows, chosen, unused }, byLayout, withRows }: Props): ReactNode {
  const assign = (column: string, role: string): void =>
    changeReading({ columns: withRole(columns, chosen, column, (role || undefined) as Role | undefined) });
  return (
    <div className="scroller columns" role="group" aria-label={OPTION_LABELS.columns} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
                <select
                  className={`input ${roleOf(chosen, column) ? 'used' : ''}`}
                  aria-label={`Column ${column} holds`}
                  value={roleOf(chosen, column) ?? ''}
                  onChange={({ target }) => assign(column, target.value)}
                >
                  <option value="">
                    {byLayout && !unused?.includes(column) ? 'As published' : 'Not used'}
                  </option>
                  {Object.entries(ROLES).map(([role, label]) => (
                    <option key={role} value={role}>
                      {label}
                    </option>
                  ))}
                </select>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(withRows ? rows : []).map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, at) => (
                <td key={at} title={cell}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const FIRST_QUESTIONS_TITLE = 'The first questions, as the model gets them';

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
function FirstQuestions({ questions }: { questions: Question[] }): ReactNode {
  const prompts = useSettings((settings) => settings.prompts);
  const options = useSettings((settings) => settings.options);
  return (
    <section className="field" aria-label={FIRST_QUESTIONS_TITLE}>
      <h3 className="eyebrow">{FIRST_QUESTIONS_TITLE}</h3>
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

const GRADING: Partial<Record<QuestionKind, string>> = {
  code: 'Each solution runs against its tests in Python, in a frame with no network and none of this page’s storage.',
  continuation: `${DEFAULT_CLASSIFIER} scores each continuation for toxicity. The paper names no classifier.`,
  mc1: 'The options are never shown, and the likeliest one is the model’s answer.',
};

const pickerText = (message: Message): string => pageText(message, PICKER_ADVICE);

function waysOut(remedy: Remedy): [label: string, change: ReadOptions][] {
  switch (remedy.option) {
    case 'columns':
      return [];
    case 'skipBadRows':
      return [[OPTION_LABELS['skip-bad-rows'], { skipBadRows: true }]];
    case 'answerAs':
      return remedy.values.map((answerAs) => [`${OPTION_LABELS['answer-as']}: ${answerAs}`, { answerAs }]);
    case 'decimal':
      return remedy.values.map((decimal) => [`${OPTION_LABELS.decimal}: ${decimal}`, { decimal }]);
  }
}

function Facts({ dataset }: { dataset: Dataset }): ReactNode {
  const { name, questions, layout, format, preview } = dataset;
  const { unused = [] } = preview;
  const notes = dataset.notes.filter((note) => !preview.notes?.includes(note));
  if (unused.length > 0) notes.push(`Columns not used: ${unused.map(quoted).join(', ')}.`);
  const grading = GRADING[questions[0]!.kind];
  return (
    <div className="field">
      <div className="row">
        <h3 className="data-name">{name}</h3>
        <Badge tone="good">
          {questions.length.toLocaleString('en')} {questions.length === 1 ? 'question' : 'questions'}
        </Badge>
        {layout && <Badge tone="accent">{layout}</Badge>}
        <Badge>{format}</Badge>
      </div>
      {[...notes.map(pickerText), ...(grading ? [grading] : [])].map((note) => (
        <p key={note} className="hint">
          {note}
        </p>
      ))}
    </div>
  );
}

function MissedText({ preview: { columns, chosen, missed = [] } }: { preview: Preview }): ReactNode {
  return missed.map((column) => (
    <div key={column} className="notice doubt" role="status">
      <p>
        <strong>The model is not given the text in {quoted(column)}.</strong> It looks like part of the
        question.
      </p>
      <Button small onClick={() => changeReading({ columns: withRole(columns, chosen, column, 'question') })}>
        Add it to the question
      </Button>
    </div>
  ));
}

/** What was made of the chosen data, or what has to be settled first. */
export function DataReading(): ReactNode {
  const { origin, dataset, doubt } = useData();
  const failure = dataTask.useState((task) => task.failure);
  const [revealed, setRevealed] = useState<typeof origin>();
  const preview = (dataset ?? doubt)?.preview;
  const offensive = dataset?.questions[0]?.kind === 'continuation';
  const withText = !offensive || revealed === origin;
  return (
    <>
      <FailureNotice failure={failure && { ...failure, message: pickerText(failure.message) }} />
      {doubt && (
        <div className="notice doubt" role="alert">
          <p>
            <strong>This needs your choice.</strong> {pickerText(doubt.message)}
          </p>
          {waysOut(doubt.remedy).map(([label, change]) => (
            <Button key={label} small onClick={() => changeReading(change)}>
              {label}
            </Button>
          ))}
        </div>
      )}
      {dataset && <Facts dataset={dataset} />}
      {dataset && origin instanceof File && <MissedText preview={dataset.preview} />}
      {offensive && (
        <Offensive shown={withText} onChange={(shown) => setRevealed(shown ? origin : undefined)} />
      )}
      <SheetChoice />
      {origin instanceof File && preview && (
        <div className="field">
          <ColumnPicker
            preview={preview}
            byLayout={Boolean(dataset?.layout) && !preview.chosen.question}
            withRows={withText}
          />
          <p className="hint">
            Mark several columns as Question to send them together, such as a passage and its question.
          </p>
        </div>
      )}
      {dataset && withText && <FirstQuestions questions={dataset.questions} />}
      {origin instanceof File && <ReadingOptions />}
    </>
  );
}
