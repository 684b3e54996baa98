import { type ChangeEvent, type ReactNode, useEffect, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { hubIdOf, prebuiltOf } from '../../models/model-id.ts';
import { memoryNeed } from '../../models/needs.ts';
import { chooseStarter } from '../../state/files/local-model.ts';
import { choiceMisfits, fittingChoice, isQuantizedFile, roomOf } from '../../state/model-fit.ts';
import {
  chooseModel,
  describeChoice,
  listDownloads,
  loadTask,
  shortName,
  sizeTask,
  useModel,
} from '../../state/model.ts';
import { ImportStatus, takeChosen } from '../controls/files.tsx';
import { FailureNotice, Notice } from '../controls/notices.tsx';
import { Button } from '../controls/elements.tsx';
import { type Explained, Field, Segmented } from '../controls/fields.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';
import { CatalogList } from './CatalogList.tsx';
import { ServedChoice } from './ServedChoice.tsx';
import './model.css';

interface Props extends Explained {
  initial: string;
  action: string;
  onId: (id: string) => void;
}

function IdForm({ initial, action, onId, ...explained }: Props): ReactNode {
  const [typed, setTyped] = useState(initial);
  return (
    <Field {...explained}>
      {(attributes) => (
        <form
          className="hub-id"
          onSubmit={(event) => {
            event.preventDefault();
            onId(hubIdOf(typed));
          }}
        >
          <input
            className="input"
            placeholder="owner/name"
            spellCheck={false}
            autoCapitalize="off"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            {...attributes}
          />
          <Button type="submit" disabled={!typed.trim()}>
            {action}
          </Button>
        </form>
      )}
    </Field>
  );
}

function AdapterChoice(): ReactNode {
  const { choice, needs, starterAdapters } = useModel();
  if (choice.adapter) {
    const base = needs?.adapterBase;
    const otherBase = base && shortName(base) !== shortName(choice.id) ? base : undefined;
    const actions = (
      <>
        {otherBase && /^[\w.-]+\/[\w.-]+$/.test(otherBase) && (
          <Button small onClick={() => void chooseModel({ id: otherBase, adapter: choice.adapter })}>
            Use that model
          </Button>
        )}
        <Button small onClick={() => void chooseModel({ adapter: undefined })}>
          Remove the adapter
        </Button>
      </>
    );
    return (
      <Notice action={actions}>
        With the adapter <strong>{choice.adapter.id}</strong>.
        {otherBase && ` It was trained on ${otherBase}.`}
      </Notice>
    );
  }
  return (
    <details className="catalog-more">
      <summary>Add a LoRA adapter</summary>
      <IdForm
        label="Adapter"
        hint="Its Hugging Face id. A folder can be dropped on the page."
        initial=""
        action="Add"
        onId={(id) => void chooseModel({ adapter: { id } })}
      />
      {starterAdapters.map((starter) => (
        <Notice
          key={starter.folder}
          action={
            <Button small onClick={() => void chooseStarter(starter)}>
              Use it · {formatBytes(starter.downloadBytes)}
            </Button>
          }
        >
          {starter.note}
        </Notice>
      ))}
    </details>
  );
}

const take = (event: ChangeEvent<HTMLInputElement>): void => takeChosen(event, { expected: 'model' });

function LocalFiles(): ReactNode {
  return (
    <p className="hint local-files">
      From this device: drop a model or an adapter anywhere on the page, or choose{' '}
      <label>
        GGUF files
        <input type="file" className="visually-hidden" accept=".gguf" multiple onChange={take} />
      </label>{' '}
      or{' '}
      <label>
        a folder
        <input type="file" className="visually-hidden" {...{ webkitdirectory: '' }} onChange={take} />
      </label>
      .
    </p>
  );
}

/** Whether the chosen model fits this device, before anything large downloads. */
function Fit(): ReactNode {
  const model = useModel();
  const { choice, needs, catalog } = model;
  if (!needs || choice.isServed) return null;
  const room = roomOf(model);
  const reasons = choiceMisfits(model);
  if (reasons.length > 0) {
    const other = fittingChoice(choice, needs, catalog, room);
    const offer = other && (
      <Button
        small
        variant="primary"
        onClick={() =>
          void chooseModel({ ...(other.entry && { id: other.entry.id }), weights: other.weights })
        }
      >
        {other.entry ? `Choose ${other.entry.label}` : `Choose it at ${other.weights}`}, which fits
      </Button>
    );
    return (
      <Notice action={offer}>
        <strong>This will probably not fit:</strong> {reasons.join('; ')}.
      </Notice>
    );
  }
  const storage = needs.storage > 0 ? `, and ${formatBytes(needs.storage)} of storage while it loads` : '';
  return (
    <p className="hint">
      It should fit: about {formatBytes(memoryNeed(needs))} of{' '}
      {room.onGpu ? 'GPU memory (browsers do not tell how much there is)' : 'memory'}
      {storage}.
    </p>
  );
}

function Computation(): ReactNode {
  const { choice, adapter } = useModel();
  const found =
    adapter?.hardware && !adapter.hazard
      ? `WebGPU on ${adapter.name}`
      : `wasm, as ${adapter?.hazard ?? 'this browser offers no hardware GPU'}`;
  return (
    <div className="picker-pair">
      <Segmented
        label="Precision"
        hint={
          isQuantizedFile(choice.id)
            ? 'A quantized file keeps its own values, whatever is chosen here.'
            : '8 bits keep surprisal close to full precision; 4 bits visibly distort it.'
        }
        value={choice.weights}
        options={[
          { value: 'q4', label: 'q4' },
          { value: 'q8', label: 'q8' },
          { value: 'f32', label: 'f32' },
        ]}
        onChange={(weights) => void chooseModel({ weights })}
      />
      <Segmented
        label="Backend"
        hint={`Auto means ${found}.`}
        value={choice.backend}
        options={[
          { value: 'auto', label: 'Auto' },
          { value: 'wasm', label: 'wasm' },
          { value: 'webgpu', label: 'WebGPU', disabled: !adapter },
        ]}
        onChange={(backend) => void chooseModel({ backend })}
      />
    </div>
  );
}

export default function ModelForm(): ReactNode {
  const { catalog, choice, info } = useModel();
  const { failure } = sizeTask.useState();
  useEffect(() => {
    describeChoice();
    if (!loadTask.useState.getState().running) void listDownloads();
  }, []);
  const fits = useModel((model) => choiceMisfits(model).length === 0);
  const listed = choice.files || choice.isServed || catalog.some(({ id }) => id === choice.id);
  return (
    <>
      <div className="picker-models">
        <ServedChoice />
        <CatalogList />
        {!choice.isServed && <AdapterChoice />}
      </div>
      <IdForm
        label="Another model"
        hint="The Hugging Face id or address of a Llama, SmolLM, Qwen or Mistral with a chat template. For a GGUF file, add its type: owner/name:Q4_K_M."
        initial={listed ? '' : choice.id}
        action="Look up"
        onId={(id) => void chooseModel({ id })}
      />
      <LocalFiles />
      <ImportStatus />
      {!prebuiltOf(choice.id) && !choice.isServed && <Computation />}
      {info && (
        <p className="hint">
          In use: {shortName(info.name)}, {info.weights} on {info.backend} ({info.device}).
        </p>
      )}
      <div className="row picker-foot">
        <FailureNotice failure={failure} onRetry={() => void chooseModel({})} />
        {(!failure || !fits) && <Fit />}
        {!failure && (
          <LoadButton label={`Load ${shortName(choice.id)}`} variant={fits ? 'primary' : 'plain'} />
        )}
      </div>
    </>
  );
}
