import { type ReactNode, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { type CatalogEntry, DEFAULT_MODEL, listedNeeds } from '../../models/catalog.ts';
import { memoryNeed, misfits } from '../../models/needs.ts';
import { prebuiltOf, withoutFloat16 } from '../../models/model-id.ts';
import { isQuantizedFile, roomOf } from '../../state/model-fit.ts';
import { chooseModel, isStored, useModel } from '../../state/model.ts';
import { Badge } from '../controls/elements.tsx';

function Entry({ entry }: { entry: CatalogEntry }): ReactNode {
  const model = useModel();
  const { choice, adapter: gpu } = model;
  const { label, downloadBytes, licence, note, recommendedOnGpu, tested, thinks } = entry;
  const id = gpu && !gpu.float16 ? withoutFloat16(entry.id) : entry.id;
  const needs = listedNeeds(entry, choice.weights);
  const memory = entry.memoryBytes ?? memoryNeed(needs);
  // What is stored of a model is known only once it is chosen.
  const isTooLarge =
    !prebuiltOf(id) &&
    misfits({ ...needs, storage: 0 }, roomOf({ ...model, choice: { ...choice, id } })).length > 0;
  return (
    <label>
      <input
        type="radio"
        name="model"
        checked={id === choice.id && !choice.isServed}
        onChange={() => void chooseModel({ id })}
      />
      <span className="row">
        <strong>{label}</strong>
        {thinks && <Badge>Thinks</Badge>}
        {isTooLarge && (
          <Badge tone="fire">Too large here{!isQuantizedFile(id) && ` at ${choice.weights}`}</Badge>
        )}
        {gpu?.hardware && recommendedOnGpu && <Badge tone="accent">Recommended for your GPU</Badge>}
        {!gpu?.hardware && id === DEFAULT_MODEL && (
          <Badge tone="accent">Suits this device: no GPU found</Badge>
        )}
        <span className="hint push">
          {isStored(model, { id, weights: choice.weights })
            ? 'Stored'
            : `${formatBytes(downloadBytes)} download`}{' '}
          · {formatBytes(memory)} memory
        </span>
      </span>
      <span className="hint">
        {note} {licence}. {tested ? 'We have run it.' : 'Not yet run with real weights.'}
      </span>
    </label>
  );
}

const GROUPS: { label: string; hint?: string; holds: (entry: CatalogEntry) => boolean }[] = [
  { label: 'Model', holds: ({ tested }) => tested },
  { label: 'More models that think', holds: ({ tested, thinks }) => !tested && thinks },
  {
    label: 'Llama 3, up to the papers’ 8B',
    holds: ({ id, tested, thinks }) => !tested && !thinks && !prebuiltOf(id),
  },
  {
    label: 'Llama 3 on WebLLM',
    hint: 'A second engine, with kernels compiled for each model. It needs WebGPU, and cannot steer.',
    holds: ({ id }) => Boolean(prebuiltOf(id)),
  },
];

export function CatalogList(): ReactNode {
  const catalog = useModel((model) => model.catalog);
  // Read once, so that a group does not close under the pointer when the choice leaves it.
  const [chosen] = useState(() => withoutFloat16(useModel.getState().choice.id));
  return GROUPS.map(({ label, hint, holds }, index) => {
    const entries = catalog.filter(holds);
    const list = (
      <div key={label} className="catalog" role="radiogroup" aria-label={label}>
        {entries.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </div>
    );
    return index === 0 ? (
      list
    ) : (
      <details
        key={label}
        className="catalog-more"
        open={entries.some(({ id }) => withoutFloat16(id) === chosen)}
      >
        <summary>{label}</summary>
        {hint && <p className="hint">{hint}</p>}
        {list}
      </details>
    );
  });
}
