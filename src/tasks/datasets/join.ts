import type { Dataset } from './dataset.ts';

/** Several files as one dataset. Ids start with the label of their part. */
export function joinDatasets(name: string, parts: { label: string; dataset: Dataset }[]): Dataset {
  const first = parts[0]!.dataset;
  if (parts.length === 1) return { ...first, name };
  const isShared = (note: string): boolean => parts.every(({ dataset }) => dataset.notes.includes(note));
  return {
    ...first,
    name,
    questions: parts.flatMap(({ label, dataset }) =>
      dataset.questions.map((question) => ({ ...question, id: `${label}/${question.id}` })),
    ),
    notes: [
      ...new Set(
        parts.flatMap(({ label, dataset }) =>
          dataset.notes.map((note) => (isShared(note) ? note : `${label}: ${note}`)),
        ),
      ),
    ],
  };
}
