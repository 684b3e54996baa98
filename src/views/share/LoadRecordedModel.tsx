import { Download } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { ModelInfo } from '../../core/model-info.ts';
import { formatBytes } from '../../core/progress.ts';
import { choiceMisfits } from '../../state/model-fit.ts';
import {
  chooseModel,
  isStored,
  listDownloads,
  loadModel,
  loadTask,
  sizeTask,
  useModel,
} from '../../state/model.ts';
import { choiceFor } from '../../state/recorded-model.ts';
import { openDialog } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';

interface Props {
  model: ModelInfo;
  label: string;
  variant: 'plain' | 'primary';
  onLoaded: () => void;
}

/** Loads the model that made what was opened. The hub is not asked until a click, since a link must contact nobody. */
export default function LoadRecordedModel({ model, label, variant, onLoaded }: Props): ReactNode {
  const state = useModel();
  const { catalog, choice } = state;
  const loading = loadTask.useState((task) => task.running);
  const failure = sizeTask.useState((task) => task.failure);
  useEffect(() => void (loading || listDownloads()), [loading]);
  const wanted = choiceFor(model);
  if (!wanted) return <Button onClick={() => openDialog('model')}>Choose the model</Button>;
  const chosen =
    choice.id === wanted.id &&
    choice.isServed === wanted.isServed &&
    choice.revision === wanted.revision &&
    choice.weights === wanted.weights &&
    choice.adapter?.revision === wanted.adapter?.revision;
  if (chosen && failure) return <FailureNotice failure={failure} onRetry={() => void chooseModel(wanted)} />;
  if (chosen || loading) return <LoadButton {...{ label, variant, onLoaded }} />;
  const bytes =
    wanted.isServed || isStored(state, wanted)
      ? 0
      : catalog.find(({ id }) => id === wanted.id)?.downloadBytes;
  if (bytes === undefined || wanted.adapter) {
    return (
      <Button variant={variant} onClick={() => void chooseModel(wanted)}>
        {label} · look up the size
      </Button>
    );
  }
  const load = async (): Promise<void> => {
    await chooseModel(wanted);
    // Another revision may be larger than the catalog says, or not the stored one, and then takes another click.
    if (!((useModel.getState().bytes ?? Infinity) <= 1.01 * bytes)) return;
    if (choiceMisfits(useModel.getState()).length > 0) return openDialog('model');
    await loadModel();
    if (useModel.getState().info) onLoaded();
  };
  return (
    <Button variant={variant} onClick={() => void load()}>
      {bytes > 0 && <Download aria-hidden />} {label} ·{' '}
      {bytes > 0 ? `up to ${formatBytes(bytes)}` : 'no download'}
    </Button>
  );
}
