import { type ReactNode, useEffect } from 'react';
import { option } from '../../core/message.ts';
import { loadTask, useModel } from '../../state/model.ts';
import { controlsOf, ORIGINS, useFeed } from '../../state/sources.ts';
import { chooseTrigger, fileTask, openTrigger, openVector, turnDials } from '../../state/steer.ts';
import { fitting, listTask, refreshTriggers, useTriggers } from '../../state/triggers.ts';
import { describeGain } from '../../steering/trigger/card.ts';
import { DropZone } from '../controls/DropZone.tsx';
import { Field } from '../controls/Field.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { Segmented } from '../controls/Segmented.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { PoolChoice } from './PoolChoice.tsx';
import { SOURCE_WORDS, triggerLabel } from './feed-words.ts';
import './steer.css';

function TriggerChoice(): ReactNode {
  const { triggers, chosen, unreadable } = useTriggers();
  const model = useModel((state) => state.info);
  const loading = loadTask.useState((task) => task.running);
  const failure = listTask.useState((task) => task.failure);
  const usable = fitting(triggers, model);
  // A loaded model has listed them already.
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
  const { source, origin, vector } = useFeed();
  const failure = fileTask.useState((task) => task.failure);
  return (
    <>
      <div className="source-choice">
        <Segmented
          label="Source of Δ"
          hint={SOURCE_WORDS[origin].hint}
          paper="trigger"
          value={origin}
          options={ORIGINS.map((value) => ({ value, label: SOURCE_WORDS[value].label }))}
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
        <FailureNotice failure={failure} />
      </div>
      {origin === 'pair' && <PoolChoice />}
      {withControls && (
        <Segmented
          label="Swap Δ for a control"
          hint={
            source === origin
              ? 'A control is as long as Δ. If it does as well, the question’s own Δ does not matter.'
              : SOURCE_WORDS[source].hint
          }
          value={source}
          options={[
            { value: origin, label: 'None' },
            ...controlsOf(origin).map((value) => ({
              value,
              label: SOURCE_WORDS[value].short ?? SOURCE_WORDS[value].label,
            })),
          ]}
          onChange={(value) => turnDials({ source: value })}
        />
      )}
    </>
  );
}
