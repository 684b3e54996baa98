import { uniqBy } from 'es-toolkit/array';
import { Sparkles } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect, useState } from 'react';
import { DELTA_ORIGINS } from '../../core/settings.ts';
import type { DeltaFile } from '../../methods/identity.ts';
import { choose, useDocument, useRunner } from '../../state/document/store.ts';
import { loadTask, useModel } from '../../state/model.ts';
import { MOST_ALPHA, steersIfUnsure, useSettings } from '../../state/settings.ts';
import { controlsOf, type DeltaSpec, useDelta } from '../../state/sources.ts';
import { chooseVector, turnDials } from '../../state/steer.ts';
import { createTask } from '../../state/task.ts';
import { fileOf, fitting, listTask, refreshTriggers, useTriggers } from '../../state/triggers.ts';
import { runJob } from '../../state/worker-client.ts';
import { carriesOn } from '../../steering/after-halt.ts';
import type { ControlVector } from '../../steering/control-vector.ts';
import type { VectorFormat } from '../../steering/control-vector-file.ts';
import { describeGain } from '../../steering/trigger/card.ts';
import { Button } from '../controls/elements.tsx';
import { Field, NumberField, Segmented } from '../controls/fields.tsx';
import { download, DropZone } from '../controls/files.tsx';
import { FailureNotice, TaskFailure } from '../controls/notices.tsx';
import { fileLabel, SOURCE_LABELS } from './labels.ts';
import { LayersField } from './LayersField.tsx';
import { SaveButtons } from './SaveButtons.tsx';
import './steer.css';

const MakeVector = lazy(() => import('./MakeVector.tsx'));

export function PoolChoice(): ReactNode {
  return (
    <Segmented
      label="Pooling"
      hint="Which of each answer’s hidden states make Δ."
      paper="not stated"
      value={useSettings((settings) => settings.pool)}
      options={[
        { value: 'mean', label: 'Mean' },
        { value: 'last', label: 'Last token' },
      ]}
      onChange={(pool) => turnDials({ pool })}
    />
  );
}

interface FileChoiceProps {
  label: string;
  hint?: string;
  files: (DeltaFile & { label: string })[];
  chosen?: DeltaFile;
  onChange: (file: DeltaFile) => void;
}

/** One of the files in this browser. The chosen one is listed even where it is not among them. */
function FileChoice({ files, chosen, onChange, ...explained }: FileChoiceProps): ReactNode {
  const isListed = files.some(({ hash }) => hash === chosen?.hash);
  if (files.length === 0 && !chosen?.name) return null;
  return (
    <Field {...explained}>
      {(attributes) => (
        <select
          className="input"
          value={isListed ? chosen!.hash : ''}
          onChange={({ target }) => onChange(files.find(({ hash }) => hash === target.value)!)}
          {...attributes}
        >
          {!isListed && (
            <option value="" disabled>
              {chosen?.name ? fileLabel(chosen) : 'Choose…'}
            </option>
          )}
          {files.map(({ hash, label }) => (
            <option key={hash} value={hash}>
              {label}
              {files.some((other) => other.label === label && other.hash !== hash) &&
                ` (${hash.slice(0, 6)})`}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

function TriggerChoice({ delta: { file, trigger } }: { delta: DeltaSpec }): ReactNode {
  const { triggers, unreadable } = useTriggers();
  const failure = listTask.useState((task) => task.failure);
  const usable = uniqBy(fitting(triggers, useRunner()), ({ hash }) => hash);
  return (
    <>
      <FileChoice
        label="Which trigger"
        hint={trigger && `From ${trigger.card.trained} pairs. ${describeGain(trigger.card)}`}
        files={usable.map((each) => ({ ...each, label: fileLabel(each) }))}
        chosen={file}
        onChange={(picked) => turnDials({ origin: 'trigger', trigger: fileOf(picked) })}
      />
      <DropZone expected="trigger">Open a trigger</DropZone>
      <FailureNotice failure={failure ?? unreadable[0]} />
    </>
  );
}

const saveTask = createTask();

function SaveVector({ vector }: { vector: ControlVector }): ReactNode {
  const model = useDocument((document) => document.model);
  const layer = useSettings((settings) => settings.layer);
  const save = (format: VectorFormat): Promise<void> =>
    saveTask.start(async (watch) => {
      const file = await runJob('vectorFile', { vector, layer, model: model!, format }, watch);
      download(`${vector.name.replace(/\.(gguf|safetensors|np[yz])$/i, '')}.${format}`, file);
    });
  return (
    <>
      <SaveButtons
        action="Save this vector"
        title="Save all its directions, without α. GGUF leaves out layer 0."
        disabled={!model}
        onSave={(format) => void save(format)}
      />
      <TaskFailure task={saveTask} />
    </>
  );
}

function VectorChoice({ delta: { file, vector } }: { delta: DeltaSpec }): ReactNode {
  const vectors = useTriggers((state) => state.vectors);
  // Undefined until it is first opened, which is when its code loads.
  const [isMaking, setIsMaking] = useState<boolean>();
  return (
    <>
      <FileChoice
        label="Which vector"
        hint={vector?.notes.join(' ')}
        files={vectors.map((each) => ({ ...each, label: each.name }))}
        chosen={file}
        onChange={(picked) => chooseVector(vectors.find(({ hash }) => hash === picked.hash)!)}
      />
      {vector && <SaveVector vector={vector} />}
      <DropZone expected="vector">Open a control vector: GGUF, safetensors or npy</DropZone>
      <Button onClick={() => setIsMaking(true)}>
        <Sparkles aria-hidden /> Make a vector
      </Button>
      <Suspense>
        {isMaking !== undefined && <MakeVector open={isMaking} onClose={() => setIsMaking(false)} />}
      </Suspense>
    </>
  );
}

/** Where Δ comes from, and which control takes its place. Every tab that steers shares these. */
export function SourceSettings({ withControls = true }: { withControls?: boolean }): ReactNode {
  const delta = useDelta();
  const { source, origin } = delta;
  const isIdle = useModel(({ info }) => !info);
  const loading = loadTask.useState((task) => task.running);
  // Loading a model lists the triggers, so only a page without one needs to.
  useEffect(() => void (isIdle && !loading && refreshTriggers()), [isIdle, loading]);
  return (
    <>
      <div className="stack source-choice">
        <Segmented
          label="Source of Δ"
          hint={SOURCE_LABELS[origin].hint}
          paper="trigger"
          value={origin}
          options={DELTA_ORIGINS.map((value) => ({ value, label: SOURCE_LABELS[value].label }))}
          onChange={(value) => turnDials({ source: value })}
        />
        {origin === 'trigger' && <TriggerChoice delta={delta} />}
        {origin === 'vector' && <VectorChoice delta={delta} />}
      </div>
      {origin === 'pair' && <PoolChoice />}
      {withControls && (
        <Segmented
          label="Swap Δ for a control"
          hint={
            source === origin
              ? 'A control is as long as Δ. If it does as well, the question’s own Δ does not matter.'
              : SOURCE_LABELS[source].hint
          }
          value={source}
          options={[
            { value: origin, label: 'None' },
            ...controlsOf(origin).map((value) => ({
              value,
              label: SOURCE_LABELS[value].short ?? SOURCE_LABELS[value].label,
            })),
          ]}
          onChange={(value) => turnDials({ source: value })}
        />
      )}
    </>
  );
}

/** What a gate that steers does with the draft that it has halted. */
export function CarryOnChoice(): ReactNode {
  const settings = useSettings();
  const kept = carriesOn(settings);
  return (
    <Segmented
      label="After the halt"
      hint={
        kept
          ? 'The draft so far stays, and Δ is added from its last token on.'
          : 'The draft is dropped, and the whole answer is steered.'
      }
      value={kept ? 'on' : 'again'}
      options={[
        { value: 'again', label: 'Start again' },
        { value: 'on', label: 'Carry on' },
      ]}
      onChange={(value) =>
        turnDials(value === 'on' ? { positions: 'after-halt', halt: 'now' } : { positions: undefined })
      }
    />
  );
}

/** Steering, for the rail of a tab that has no sliders for it. */
export default function SteeringSettings({ withDials = true }: { withDials?: boolean }): ReactNode {
  const settings = useSettings();
  const depth = useDocument(({ model }) => model?.layers ?? 1000);
  return (
    <>
      <SourceSettings withControls={false} />
      {withDials && (
        <div className="two-fields">
          <LayersField
            label="Layer"
            hint="Or several: 10-14."
            paper="16 of 32"
            depth={depth}
            onChange={choose}
          />
          <NumberField
            label="Strength α"
            paper="1"
            min={-MOST_ALPHA}
            max={MOST_ALPHA}
            value={settings.alpha}
            onChange={(value) => choose({ alpha: value })}
          />
        </div>
      )}
      {steersIfUnsure(settings) && <CarryOnChoice />}
    </>
  );
}
