import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { choiceMisfits } from '../../state/model-fit.ts';
import { loadModel, loadTask, sizeTask, useModel } from '../../state/model.ts';
import { openDialog, useView } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';

interface Props {
  /** What the click does, before its size: "Load and run". */
  label?: string;
  variant?: 'plain' | 'primary';
  small?: boolean;
  onLoaded?: () => void;
}

/** The only way to start a model's download, and it always states the size. */
export function LoadButton({ label = 'Load model', variant = 'primary', small, onLoaded }: Props): ReactNode {
  const bytes = useModel((model) => model.bytes);
  const loading = loadTask.useState((task) => task.running);
  const sizing = sizeTask.useState((task) => task.running);
  const load = async (): Promise<void> => {
    // The picker says why a model does not fit, and only there can it be tried all the same.
    if (useView.getState().dialog !== 'model' && choiceMisfits(useModel.getState()).length > 0)
      return openDialog('model');
    if (useView.getState().dialog === 'model') openDialog();
    await loadModel();
    if (useModel.getState().info) onLoaded?.();
  };

  if (loading || sizing) {
    return (
      <Button {...{ variant, small }} disabled>
        {loading ? 'Loading…' : 'Looking up the size…'}
      </Button>
    );
  }
  if (bytes === undefined) {
    return (
      <Button {...{ variant, small }} onClick={() => openDialog('model')}>
        Choose a model
      </Button>
    );
  }
  return (
    <Button {...{ variant, small }} onClick={() => void load()}>
      {bytes > 0 && <Download aria-hidden />}
      {label} · {bytes > 0 ? formatBytes(bytes) : 'no download'}
    </Button>
  );
}
