import { useStore } from 'zustand';
import { ChevronDown, Download, X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { MAX_QUESTIONS } from '../../eval/format.ts';
import { ownDocument } from '../../state/document/store.ts';
import {
  cancelPicker,
  chooseData,
  chooseFile,
  dataTask,
  followChosenData,
  forgetFile,
  offerBenchmark,
  refreshFiles,
  useData,
} from '../../state/evaluate/data.ts';
import { loadTask } from '../../state/model.ts';
import { openDialog, useView } from '../../state/view.ts';
import { BENCHMARKS, BUILT_IN_NAME } from '../../tasks/benchmarks.ts';
import { DATASET_LIMITS } from '../../tasks/rows/table.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Button } from '../controls/elements.tsx';
import { Field, useNumberEntry } from '../controls/fields.tsx';
import { DropZone, ImportStatus } from '../controls/files.tsx';
import { TaskProgress } from '../controls/notices.tsx';
import { DataReading } from './DataReading.tsx';
import '../model/model.css';

interface Props {
  limit: number;
  onLimit: (limit: number) => void;
}

/** "20 of 40 questions from built-in", with the size and the data as controls. */
export function SampleBlanks({ limit, onLimit }: Props): ReactNode {
  const dataset = useData((data) => data.dataset);
  const chosen = useData((data) => data.choice?.name);
  const reading = dataTask.useState((task) => task.running);
  const total = dataset?.questions.length;
  const name =
    dataset?.name === BUILT_IN_NAME
      ? 'the built-in set'
      : (dataset?.name ?? (reading ? chosen : undefined) ?? 'questions to be chosen');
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
        onClick={() => openDialog('questions')}
      >
        {name}
        <ChevronDown aria-hidden />
      </button>
    </>
  );
}

function BenchmarkChoice(): ReactNode {
  const { offer, origin } = useData();
  return (
    <Field label="A benchmark" hint="From huggingface.co, and kept in this browser.">
      {(attributes) => (
        <>
          <select
            className="input"
            value={offer?.name ?? (typeof origin === 'string' ? origin : '')}
            onChange={({ target }) => void offerBenchmark(target.value)}
            {...attributes}
          >
            <option value="" disabled>
              Choose…
            </option>
            {[...BENCHMARKS].map(([key, { title, splits, gated }]) => (
              <optgroup key={key} label={gated ? `${title} (needs a token)` : title}>
                {splits.map((split) => (
                  <option key={split}>{`${key}:${split}`}</option>
                ))}
              </optgroup>
            ))}
          </select>
          {offer?.bytes !== undefined && (
            <Button variant="primary" onClick={() => void chooseData({ name: offer.name, options: {} })}>
              {offer.bytes > 0 && <Download aria-hidden />}
              Open · {offer.bytes > 0 ? formatBytes(offer.bytes) : 'no download'}
            </Button>
          )}
        </>
      )}
    </Field>
  );
}

/** The files that were opened last, of which the browser keeps a copy. */
function RecentFiles(): ReactNode {
  const { files, choice } = useData();
  useEffect(refreshFiles, []);
  if (files.every(({ hash }) => hash === choice?.hash)) return null;
  return (
    <ul className="row recent-files" aria-label="Your recent files">
      {files.map(({ name, hash }, at) => (
        <li key={hash}>
          <Button small aria-pressed={hash === choice?.hash} onClick={() => void chooseFile(files[at]!)}>
            {name}
          </Button>
          {hash !== choice?.hash && (
            <Button
              small
              variant="quiet"
              aria-label={`Forget ${name}`}
              title="Forget this copy"
              onClick={() => void forgetFile(hash)}
            >
              <X aria-hidden />
            </Button>
          )}
        </li>
      ))}
    </ul>
  );
}

export function DataPicker(): ReactNode {
  const { choice, dataset, offer } = useData();
  const open = useView(({ dialog }) => dialog === 'questions');
  const chosen = useStore(ownDocument, ({ preferences }) => preferences.data);
  const loading = loadTask.useState((task) => task.running);
  useEffect(followChosenData, [chosen, loading]);
  const reading = dataTask.useState((task) => task.running);
  return (
    <Dialog
      wide
      open={open}
      onOpenChange={cancelPicker}
      title="Questions"
      description="Your files are read in this browser, and sent nowhere."
    >
      <div className="data-origins">
        <div className="field">
          <span className="field-head">Your own</span>
          <DropZone expected="questions">Drop or choose a file</DropZone>
          <p className="hint">
            Excel, CSV, TSV, JSON, JSONL or Parquet, also gzipped; up to {formatBytes(DATASET_LIMITS.bytes)}.
          </p>
        </div>
        <BenchmarkChoice />
        <div className="field">
          <span className="field-head">Built in</span>
          <Button aria-pressed={!choice} onClick={() => void chooseData(undefined)}>
            Built-in questions
          </Button>
          <p className="hint">Science, sums and facts, for a first look.</p>
        </div>
      </div>
      <RecentFiles />
      <ImportStatus />
      <TaskProgress task={dataTask} label={offer ? 'Looking up the size' : 'Reading'} />
      <DataReading />
      <div className="row picker-foot">
        <Button
          variant={offer ? 'plain' : 'primary'}
          disabled={!dataset || reading}
          onClick={() => openDialog()}
        >
          Use {dataset?.name ?? 'these questions'}
        </Button>
      </div>
    </Dialog>
  );
}
