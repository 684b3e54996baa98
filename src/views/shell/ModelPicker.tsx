import { type ReactNode, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { chooseModel, shortName, sizeTask, useModel } from '../../state/model.ts';
import { setPickerOpen, useView } from '../../state/view.ts';
import { Badge } from '../controls/Badge.tsx';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Field } from '../controls/Field.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { Segmented } from '../controls/Segmented.tsx';
import { LoadButton } from './LoadButton.tsx';

function CatalogList(): ReactNode {
  const { catalog, choice, adapter } = useModel();
  return (
    <div className="catalog" role="radiogroup" aria-label="Model">
      {catalog.map(({ id, label, downloadBytes, licence, note, recommendedOnGpu }) => (
        <label key={id}>
          <input
            type="radio"
            name="model"
            checked={id === choice.id}
            onChange={() => void chooseModel({ id })}
          />
          <span className="row">
            <strong>{label}</strong>
            {adapter?.hardware && recommendedOnGpu && <Badge tone="accent">Recommended for your GPU</Badge>}
            <span className="hint push">
              {formatBytes(downloadBytes)} · {licence}
            </span>
          </span>
          <span className="hint">{note}</span>
        </label>
      ))}
    </div>
  );
}

function HubIdForm(): ReactNode {
  const { catalog, choice } = useModel();
  const [typed, setTyped] = useState(catalog.some(({ id }) => id === choice.id) ? '' : choice.id);
  return (
    <Field label="Another model" hint="The Hugging Face id of a Llama checkpoint with a chat template.">
      {(attributes) => (
        <form
          className="hub-id"
          onSubmit={(event) => {
            event.preventDefault();
            void chooseModel({ id: typed.trim() });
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
            Look up
          </Button>
        </form>
      )}
    </Field>
  );
}

export function ModelPicker(): ReactNode {
  const open = useView((view) => view.pickerOpen);
  const { choice, adapter, info } = useModel();
  const { failure } = sizeTask.useState();
  const found = adapter?.hardware
    ? `WebGPU on ${adapter.name}`
    : 'wasm, as this browser offers no hardware GPU';
  return (
    <Dialog
      open={open}
      onOpenChange={setPickerOpen}
      title="Model"
      description="It runs on this device, and your questions never leave it. A download is kept, and resumes if it is cut off."
    >
      <CatalogList />
      <HubIdForm />
      <div className="picker-pair">
        <Segmented
          label="Precision"
          hint="8 bits keep surprisal close to full precision; 4 bits visibly distort it."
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
      <FailureNotice failure={failure}>
        <Button small onClick={() => void chooseModel({})}>
          Try again
        </Button>
      </FailureNotice>
      <div className="picker-foot">
        <p className="hint">
          {info && `In use: ${shortName(info.name)}, ${info.weights} on ${info.backend} (${info.device}).`}
        </p>
        {!failure && <LoadButton label={`Load ${shortName(choice.id)}`} />}
      </div>
    </Dialog>
  );
}
