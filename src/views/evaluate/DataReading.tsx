import { type ReactNode, useState } from 'react';
import type { Message } from '../../core/message.ts';
import type { QuestionKind } from '../../core/question.ts';
import { changeReading, dataTask, useData, withRole } from '../../state/evaluate/data.ts';
import { DEFAULT_CLASSIFIER } from '../../models/bert-checkpoint.ts';
import type { Dataset, Preview, ReadOptions, Remedy } from '../../tasks/datasets/dataset.ts';
import { quoted } from '../../core/values.ts';
import { Badge } from '../controls/Badge.tsx';
import { Button } from '../controls/Button.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { OPTION_LABELS, pageText, PICKER_ADVICE } from '../controls/page-text.ts';
import { ColumnPicker } from './ColumnPicker.tsx';
import { FirstQuestions } from './FirstQuestions.tsx';
import { Offensive } from './Offensive.tsx';
import { ReadingOptions, SheetChoice } from './ReadingOptions.tsx';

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
