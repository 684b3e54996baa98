import { Sparkles, Upload } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { ModelInfo } from '../../core/model-info.ts';
import { useRunner } from '../../state/document/store.ts';
import { refreshLogs, useLogs } from '../../state/evaluate/logs.ts';
import { shortName } from '../../state/model.ts';
import { makeTask, makeVector, typedContrasts } from '../../state/vectors.ts';
import type { DirectionMethod } from '../../steering/make/direction.ts';
import { DEFAULT_MARKERS, sharesTokens } from '../../steering/make/from-thinking.ts';
import type { VectorRequest } from '../../worker/jobs/vectors.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Button } from '../controls/elements.tsx';
import { Field, Segmented } from '../controls/fields.tsx';
import { Notice, TaskFailure, TaskProgress } from '../controls/notices.tsx';

const METHOD_HINTS: Record<DirectionMethod, string> = {
  mean: 'The mean of the pairs’ differences, as in CAA. Start on one layer.',
  pca: 'The axis along which the pairs differ most, of length 1: repeng’s pca_center.',
  'pca-diff': 'The axis along which the differences vary most, of length 1: repeng’s default.',
};

interface TextProps {
  label: string;
  hint?: string;
  /** Makes it a box of several lines. */
  example?: string;
  value: string;
  onChange: (text: string) => void;
}

function TextField({ example, value, onChange, ...explained }: TextProps): ReactNode {
  const Box = example ? 'textarea' : 'input';
  return (
    <Field {...explained}>
      {(attributes) => (
        <Box
          className="input"
          {...(example && { rows: 5, placeholder: example })}
          value={value}
          onChange={({ target }) => onChange(target.value)}
          {...attributes}
        />
      )}
    </Field>
  );
}

/** Its file goes to the vector, and not to the importer, which would take a table for questions. */
function FilePicker({
  file,
  onPick,
  children,
}: {
  file?: File;
  onPick: (file?: File) => void;
  children: ReactNode;
}): ReactNode {
  return (
    <label
      className="dropzone"
      onDrop={(event) => {
        event.preventDefault();
        onPick(event.dataTransfer.files[0]);
      }}
    >
      <Upload aria-hidden />
      <span>{file?.name ?? children}</span>
      <input type="file" className="visually-hidden" onChange={({ target }) => onPick(target.files?.[0])} />
    </label>
  );
}

/** The stored logs in which this model thought. */
function useThinkingLogs(model?: ModelInfo): { path: string; label: string }[] {
  useEffect(() => void refreshLogs(), []);
  return useLogs(({ listed }) => listed).flatMap(({ path, name, header }) =>
    header?.settings.thinking === 'on' && model && sharesTokens(header.model, model) && !header.withoutText
      ? [
          {
            path,
            label: `${name ?? header.label ?? header.dataset.name}, ${header.dataset.questions} questions`,
          },
        ]
      : [],
  );
}

/** Stays mounted while it is closed, so that what was typed can be changed and made again. */
export default function MakeVector({ open, onClose }: { open: boolean; onClose: () => void }): ReactNode {
  const model = useRunner();
  const running = makeTask.useState((task) => task.running);
  const logs = useThinkingLogs(model);
  const [kind, setKind] = useState<'typed' | 'table' | 'log'>('typed');
  const [files, setFiles] = useState<Partial<Record<typeof kind, File>>>({});
  const [towards, setTowards] = useState('');
  const [away, setAway] = useState('');
  const [method, setMethod] = useState<DirectionMethod>('mean');
  const [markers, setMarkers] = useState(DEFAULT_MARKERS.join(', '));
  const [picked, setPicked] = useState<string>();
  const [name, setName] = useState<string>();

  const file = files[kind];
  const log = logs.find(({ path }) => path === picked) ?? logs[0];
  const words = markers
    .split(',')
    .map((word) => word.trim())
    .filter(Boolean);
  const usualName = kind === 'log' ? 'reflection' : (file?.name.replace(/\.\w+$/, '') ?? 'contrast');
  const isReady = { typed: true, table: file, log: (file ?? log) && words.length > 0 }[kind];
  const request = (): VectorRequest => ({
    name: name?.trim() || usualName,
    from: kind === 'typed' ? typedContrasts(towards, away) : (file ?? log!.path),
    ...(kind === 'log' ? { markers: words } : { method }),
  });
  const pick = (chosen?: File): void => setFiles({ ...files, [kind]: chosen });

  return (
    <Dialog
      open={open}
      onOpenChange={onClose}
      title="Make a vector"
      description={`A direction at every layer of ${model ? shortName(model.name) : 'the model'}, from the hidden states of two kinds of text.`}
    >
      <Segmented
        label="From"
        value={kind}
        options={[
          { value: 'typed', label: 'Typed pairs' },
          { value: 'table', label: 'A table' },
          { value: 'log', label: 'A log’s thinking' },
        ]}
        onChange={(value) => {
          setKind(value);
          if (!running) makeTask.cancel();
        }}
      />
      {kind === 'typed' && (
        <div className="contrast-boxes">
          <TextField
            label="Towards"
            hint="One text a line. A positive α steers towards these."
            example={'What a lovely day, I feel wonderful\nThe meal was delicious'}
            value={towards}
            onChange={setTowards}
          />
          <TextField
            label="Away from"
            hint="The opposite of each line, in the same order."
            example={'What a dreary day, I feel miserable\nThe meal was disgusting'}
            value={away}
            onChange={setAway}
          />
        </div>
      )}
      {kind === 'table' && (
        <FilePicker file={file} onPick={pick}>
          Open a table with the columns “positive” and “negative”, or a dataset of CAA
        </FilePicker>
      )}
      {kind === 'log' && (
        <>
          {log && (
            <Field label="Which log">
              {(attributes) => (
                <select
                  className="input"
                  value={file ? '' : log.path}
                  onChange={({ target }) => {
                    setPicked(target.value);
                    pick();
                  }}
                  {...attributes}
                >
                  {file && <option value="">{file.name}</option>}
                  {logs.map(({ path, label }) => (
                    <option key={path} value={path}>
                      {label}
                    </option>
                  ))}
                </select>
              )}
            </Field>
          )}
          <FilePicker file={file} onPick={pick}>
            {log ? 'Or open a log' : 'Open a log in which this model thinks, or make one in Evaluate'}
          </FilePicker>
          <TextField
            label="Markers"
            hint="Paragraphs that open with one of these stand against the rest, so a negative α steers to less reflection."
            value={markers}
            onChange={setMarkers}
          />
        </>
      )}
      {kind !== 'log' && (
        <Segmented
          label="Direction"
          hint={METHOD_HINTS[method]}
          value={method}
          options={[
            { value: 'mean', label: 'Mean difference' },
            { value: 'pca', label: 'PCA' },
            { value: 'pca-diff', label: 'PCA of differences' },
          ]}
          onChange={setMethod}
        />
      )}
      <TextField label="Name" value={name ?? usualName} onChange={setName} />
      {!model && <Notice>Load a model first: a vector is made of its hidden states.</Notice>}
      <TaskFailure task={makeTask} />
      <TaskProgress task={makeTask} label="Making the vector" />
      {!running && (
        <Button
          variant="primary"
          disabled={!model || !isReady}
          onClick={() => void makeVector(request, onClose)}
        >
          <Sparkles aria-hidden /> Make it, and steer
        </Button>
      )}
    </Dialog>
  );
}
