import { type ReactNode, useEffect } from 'react';
import { loadTask, useModel } from '../../state/model.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { controlsOf, ORIGINS, useDelta } from '../../state/sources.ts';
import { chooseTrigger, fileTask, openTrigger, openVector, turnDials } from '../../state/steer.ts';
import { fitting, listTask, refreshTriggers, useTriggers } from '../../state/triggers.ts';
import { describeGain } from '../../steering/trigger/card.ts';
import { Field, NumberField, Segmented } from '../controls/fields.tsx';
import { DropZone } from '../controls/files.tsx';
import { FailureNotice, TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { SOURCE_LABELS, triggerLabel } from './labels.ts';
import './steer.css';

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

function TriggerChoice(): ReactNode {
  const { triggers, chosen, unreadable } = useTriggers();
  const model = useModel((state) => state.info);
  const loading = loadTask.useState((task) => task.running);
  const failure = listTask.useState((task) => task.failure);
  const usable = fitting(triggers, model);
  // Loading a model lists the triggers, so only a page without one needs to.
  useEffect(() => void (!model && !loading && refreshTriggers()), [model, loading]);
  return (
    <>
      {usable.length > 0 && (
        <Field
          label="Which trigger"
          hint={chosen && `From ${chosen.card.trained} pairs. ${describeGain(chosen.card)}`}
        >
          {(attributes) => (
            <select
              className="input"
              value={chosen?.place ?? ''}
              onChange={({ target }) => chooseTrigger(target.value)}
              {...attributes}
            >
              {!chosen && <option value="">Choose…</option>}
              {usable.map((trigger) => (
                <option key={trigger.place} value={trigger.place}>
                  {triggerLabel(trigger)}
                </option>
              ))}
            </select>
          )}
        </Field>
      )}
      <DropZone accept=".safetensors" onFiles={([first]) => void openTrigger(first)}>
        Open a trigger
      </DropZone>
      <FailureNotice failure={failure ?? unreadable[0]} />
    </>
  );
}

/** Where Δ comes from, and which control takes its place. Every tab that steers shares these. */
export function SourceSettings({ withControls = true }: { withControls?: boolean }): ReactNode {
  const { source, origin, vector } = useDelta();
  return (
    <>
      <div className="stack source-choice">
        <Segmented
          label="Source of Δ"
          hint={SOURCE_LABELS[origin].hint}
          paper="trigger"
          value={origin}
          options={ORIGINS.map((value) => ({ value, label: SOURCE_LABELS[value].label }))}
          onChange={(value) => {
            fileTask.cancel();
            turnDials({ source: value });
          }}
        />
        {origin === 'trigger' && <TriggerChoice />}
        {origin === 'vector' && (
          <DropZone accept=".gguf" onFiles={([first]) => void openVector(first)}>
            {vector?.name ?? 'Open a GGUF control vector'}
          </DropZone>
        )}
        {vector?.notes.map((note) => (
          <p key={note} className="hint">
            {note}
          </p>
        ))}
        <TaskProgress task={fileTask} label="Checking the file" />
        <TaskFailure task={fileTask} closable />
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

/** Steering, for the rail of a tab that has no sliders for it. */
export default function SteeringSettings({ withDials = true }: { withDials?: boolean }): ReactNode {
  const { layer, alpha } = useSettings();
  const depth = useModel((model) => model.info?.layers ?? 1000);
  return (
    <>
      <SourceSettings withControls={false} />
      {withDials && (
        <div className="two-fields">
          <NumberField
            label="Layer"
            paper="16 of 32"
            whole
            min={0}
            max={depth - 1}
            value={layer}
            onChange={(value) => changeSettings({ layer: value })}
          />
          <NumberField
            label="Strength α"
            paper="1"
            min={-100}
            max={100}
            value={alpha}
            onChange={(value) => changeSettings({ alpha: value })}
          />
        </div>
      )}
    </>
  );
}
