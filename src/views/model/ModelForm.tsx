import './model.css';
import { type ReactNode, useEffect } from 'react';
import { prebuiltOf } from '../../models/model-id.ts';
import { chooseModel, describeChoice, shortName, sizeTask, useModel } from '../../state/model.ts';
import { FailureNotice } from '../controls/Notice.tsx';
import { Segmented } from '../controls/Segmented.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';
import { AdapterChoice } from './AdapterChoice.tsx';
import { CatalogList } from './CatalogList.tsx';
import { Fit } from './Fit.tsx';
import { IdForm } from './IdForm.tsx';
import { LocalFiles } from './LocalFiles.tsx';

function Computation(): ReactNode {
  const { choice, adapter } = useModel();
  const found = adapter?.hardware
    ? `WebGPU on ${adapter.name}`
    : 'wasm, as this browser offers no hardware GPU';
  return (
    <div className="picker-pair">
      <Segmented
        label="Precision"
        hint={
          /:|\.gguf$/i.test(choice.id)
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
  useEffect(describeChoice, []);
  const listed = choice.files || catalog.some(({ id }) => id === choice.id);
  return (
    <>
      <div className="picker-models">
        <CatalogList />
        <AdapterChoice />
      </div>
      <IdForm
        label="Another model"
        hint="The Hugging Face id or address of a Llama with a chat template. For a GGUF file, add its type: owner/name:Q4_K_M."
        initial={listed ? '' : choice.id}
        action="Look up"
        onId={(id) => void chooseModel({ id })}
      />
      <LocalFiles />
      {!prebuiltOf(choice.id) && <Computation />}
      {info && (
        <p className="hint">
          In use: {shortName(info.name)}, {info.weights} on {info.backend} ({info.device}).
        </p>
      )}
      <div className="picker-foot">
        <FailureNotice failure={failure} onRetry={() => void chooseModel({})} />
        {!failure && <Fit />}
        {!failure && <LoadButton label={`Load ${shortName(choice.id)}`} />}
      </div>
    </>
  );
}
