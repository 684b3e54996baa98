import { ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { MAX_QUESTIONS } from '../../eval/format.ts';
import { setDataPickerOpen, useData } from '../../state/evaluate/data.ts';
import { BUILT_IN_NAME } from '../../tasks/benchmarks.ts';
import { useNumberEntry } from '../controls/number-entry.ts';

interface Props {
  limit: number;
  onLimit: (limit: number) => void;
}

/** "20 of 40 questions from built-in", with the size and the data as controls. */
export function SampleBlanks({ limit, onLimit }: Props): ReactNode {
  const dataset = useData((data) => data.dataset);
  const total = dataset?.questions.length;
  const name =
    dataset?.name === BUILT_IN_NAME ? 'the built-in set' : (dataset?.name ?? 'questions to be chosen');
  const range = { min: 1, max: MAX_QUESTIONS, whole: true };
  const { input, error } = useNumberEntry(String(Math.min(limit, total ?? limit)), range, onLimit);
  const width = `${Math.max(1, String(input.value).length) + 0.4}ch`;
  return (
    <>
      {total !== undefined && (
        <>
          <input
            className="blank"
            aria-label="Number of questions"
            title={error}
            style={{ width }}
            {...input}
          />{' '}
          of {total.toLocaleString('en')} {total === 1 ? 'question' : 'questions'} from{' '}
        </>
      )}
      <button
        type="button"
        className="blank"
        aria-label={`Questions: ${name}`}
        onClick={() => setDataPickerOpen(true)}
      >
        {name}
        <ChevronDown aria-hidden />
      </button>
    </>
  );
}
