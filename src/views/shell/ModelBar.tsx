import { ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { loadTask, shortName, useModel } from '../../state/model.ts';
import { setPickerOpen } from '../../state/view.ts';
import { LoadButton } from './LoadButton.tsx';

/** The model, backend and precision really in use. */
export function ModelBar(): ReactNode {
  const { info, choice, started } = useModel();
  const loading = loadTask.useState((task) => task.running);
  const name = info?.name ?? (loading && started ? started : choice).id;
  const idle = loading ? 'loading' : 'not loaded';
  return (
    <div className="model-bar">
      <button
        type="button"
        className="model-chip"
        aria-haspopup="dialog"
        title={info?.device}
        onClick={() => setPickerOpen(true)}
      >
        <span className={`model-light ${info ? 'ready' : ''} ${loading ? 'loading' : ''}`} />
        <span className="visually-hidden">Model: </span>
        <span className="model-name">
          {shortName(name)}
          {info?.adapter && ' + adapter'}
        </span>{' '}
        <span className="model-facts">{info ? `${info.backend} · ${info.weights}` : idle}</span>
        <ChevronDown aria-hidden />
      </button>
      {!info && !loading && <LoadButton label="Load" variant="plain" />}
    </div>
  );
}
