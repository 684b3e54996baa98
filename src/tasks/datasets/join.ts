import { commandLineText, type Message } from '../../core/message.ts';
import type { Dataset } from './dataset.ts';

/** Several files as one dataset. Ids start with the label of their part. */
export function joinDatasets(name: string, parts: { label: string; dataset: Dataset }[]): Dataset {
  const first = parts[0]!.dataset;
  if (parts.length === 1) return { ...first, name };
  const texts = parts.map(({ dataset }) => dataset.notes.map(commandLineText));
  const isShared = (note: Message): boolean => texts.every((own) => own.includes(commandLineText(note)));
  return {
    ...first,
    name,
    questions: parts.flatMap(({ label, dataset }) =>
      dataset.questions.map((question) => ({ ...question, id: `${label}/${question.id}` })),
    ),
    // A note that every part has is given once, without a label.
    notes: parts.flatMap(({ label, dataset }, at) =>
      dataset.notes.flatMap((note) => (!isShared(note) ? [[`${label}: `, note]] : at === 0 ? [note] : [])),
    ),
  };
}
