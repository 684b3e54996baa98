import '../model/model.css';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import {
  chooseBuiltIn,
  dataTask,
  offerBenchmark,
  openData,
  setDataPickerOpen,
  useData,
} from '../../state/evaluate/data.ts';
import { BENCHMARKS } from '../../tasks/benchmarks.ts';
import { DATASET_LIMITS } from '../../tasks/rows/table.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { DropZone } from '../controls/DropZone.tsx';
import { Field } from '../controls/Field.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { DataReading } from './DataReading.tsx';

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
            {[...BENCHMARKS].map(([key, { title, splits }]) => (
              <optgroup key={key} label={title}>
                {splits.map((split) => (
                  <option key={split}>{`${key}:${split}`}</option>
                ))}
              </optgroup>
            ))}
          </select>
          {offer?.bytes !== undefined && (
            <Button variant="primary" onClick={() => void openData(offer.name)}>
              {offer.bytes > 0 && <Download aria-hidden />}
              Open · {offer.bytes > 0 ? formatBytes(offer.bytes) : 'no download'}
            </Button>
          )}
        </>
      )}
    </Field>
  );
}

export function DataPicker(): ReactNode {
  const { pickerOpen, origin, dataset, offer } = useData();
  const reading = dataTask.useState((task) => task.running);
  return (
    <Dialog
      wide
      open={pickerOpen}
      onOpenChange={setDataPickerOpen}
      title="Questions"
      description="Your files are read in this browser, and sent nowhere."
    >
      <div className="data-origins">
        <div className="field">
          <span className="field-head">Your own</span>
          <DropZone onFiles={([first]) => void openData(first)}>Drop or choose a file</DropZone>
          <p className="hint">
            Excel, CSV, TSV, JSON, JSONL or Parquet, also gzipped; up to {formatBytes(DATASET_LIMITS.bytes)}.
          </p>
        </div>
        <BenchmarkChoice />
        <div className="field">
          <span className="field-head">Built in</span>
          <Button aria-pressed={origin === undefined} onClick={chooseBuiltIn}>
            Built-in questions
          </Button>
          <p className="hint">Science, sums and facts, for a first look.</p>
        </div>
      </div>
      <TaskProgress task={dataTask} label={offer ? 'Looking up the size' : 'Reading'} />
      <DataReading />
      <div className="picker-foot">
        <Button
          variant={offer ? 'plain' : 'primary'}
          disabled={!dataset || reading}
          onClick={() => setDataPickerOpen(false)}
        >
          Use {dataset?.name ?? 'these questions'}
        </Button>
      </div>
    </Dialog>
  );
}
