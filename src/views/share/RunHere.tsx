import { Download, Play, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { isSameModel, type ModelInfo } from '../../core/model-info.ts';
import { formatBytes } from '../../core/progress.ts';
import { deliberateTask } from '../../state/deliberate.ts';
import { choiceMisfits } from '../../state/model-fit.ts';
import { chooseModel, loadModel, loadTask, shortName, sizeTask, useModel } from '../../state/model.ts';
import { choiceFor } from '../../state/recorded-model.ts';
import { rerun, rerunTask } from '../../state/share/rerun.ts';
import { steerTask, stopSteer } from '../../state/steer.ts';
import { setPickerOpen } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';

const LABEL = 'Run it here';

function stop(): void {
  deliberateTask.cancel();
  rerunTask.cancel();
  stopSteer();
}

/** The hub is not asked for a size until a click, since opening a link must contact nobody. */
function LoadAndRun({ model }: { model: ModelInfo }): ReactNode {
  const { catalog, choice } = useModel();
  const loading = loadTask.useState((task) => task.running);
  const failure = sizeTask.useState((task) => task.failure);
  const wanted = choiceFor(model);
  if (!wanted) return <Button onClick={() => setPickerOpen(true)}>Choose the model</Button>;
  const chosen =
    choice.id === wanted.id &&
    choice.revision === wanted.revision &&
    choice.weights === wanted.weights &&
    choice.adapter?.revision === wanted.adapter?.revision;
  if (chosen && failure) {
    return <FailureNotice failure={failure} onRetry={() => void chooseModel(wanted)} />;
  }
  if (chosen || loading) return <LoadButton label={LABEL} onLoaded={rerun} />;
  const bytes = catalog.find(({ id }) => id === wanted.id)?.downloadBytes;
  if (bytes === undefined || wanted.adapter) {
    return (
      <Button variant="primary" onClick={() => void chooseModel(wanted)}>
        {LABEL} · look up the size
      </Button>
    );
  }
  const load = async (): Promise<void> => {
    await chooseModel(wanted);
    // Another revision may be larger than the catalog says, and then takes another click.
    if (!((useModel.getState().bytes ?? Infinity) <= 1.01 * bytes)) return;
    if (choiceMisfits(useModel.getState()).length > 0) return setPickerOpen(true);
    await loadModel();
    if (useModel.getState().info) rerun();
  };
  return (
    <Button variant="primary" onClick={() => void load()}>
      <Download aria-hidden /> {LABEL} · up to {formatBytes(bytes)}
    </Button>
  );
}

/** Repeats the link or case on screen with the model that made it. */
export function RunHere({ model }: { model: ModelInfo }): ReactNode {
  const loaded = useModel((state) => state.info);
  const running = [deliberateTask, steerTask, rerunTask].map((task) =>
    task.useState((state) => state.running),
  );
  if (running.includes(true)) {
    return (
      <Button onClick={stop}>
        <Square aria-hidden /> Stop the rerun
      </Button>
    );
  }
  if (isSameModel(model, loaded)) {
    return (
      <Button variant="primary" onClick={rerun}>
        <Play aria-hidden /> {LABEL} · no download
      </Button>
    );
  }
  return (
    <>
      {loaded && (
        <Button onClick={rerun}>
          Run on {shortName(loaded.name)} · {loaded.weights}
        </Button>
      )}
      <LoadAndRun model={model} />
    </>
  );
}
