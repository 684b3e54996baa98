import { Link2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { modelLabel } from '../../core/model-info.ts';
import { neededFiles } from '../../share/snapshot.ts';
import { adoptShown, returnToOwn } from '../../state/document/open.ts';
import { fitTo, type Opening, useRunner } from '../../state/document/store.ts';
import { shortName, useModel } from '../../state/model.ts';
import { Button } from '../controls/elements.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { Comparison } from './Comparison.tsx';
import './share.css';

/** Offers the loaded model to a document that was made with another. */
export function UseLoadedModel(): ReactNode {
  const loaded = useModel((state) => state.info);
  if (useRunner() || !loaded) return null;
  return (
    <Button variant="quiet" title="The layer and τ become those of that model." onClick={() => fitTo(loaded)}>
      Switch it to {shortName(modelLabel(loaded))} · {loaded.weights}
    </Button>
  );
}

function titleOf({ kind, link, scene }: Opening): string {
  if (kind === 'log') return 'An answer from a log';
  if (kind === 'example') return 'A recorded example';
  return link.caption?.title ?? (scene.runs.length > 0 ? 'A result from a link' : 'Settings from a link');
}

/** Says what is on screen in place of the user's own work, and leads back to that. */
export default function OpenedBanner({ opening }: { opening: Opening }): ReactNode {
  const { link, scene } = opening;
  const { model, runs } = scene;
  const needs = neededFiles(scene);
  const refusal = pluginRefusal(scene.settings);
  return (
    <div className="link-banner">
      <section className="card stack" aria-label="What you opened">
        <div className="row">
          <Link2 aria-hidden />
          <p>
            <strong>{titleOf(opening)}.</strong>{' '}
            {model &&
              `${runs.length > 0 ? 'Recorded with' : 'Made for'} ${shortName(modelLabel(model))} (${model.revision.slice(0, 7)}), ${model.weights} on ${model.backend}. `}
            {link.caseId &&
              'The link names a case that is not in this browser, so these are only its question and settings. Its sender can share the result. '}
            {link.dataset &&
              `The plan is for the questions of “${link.dataset.name}”, which a link does not hold. `}
            {runs.some(({ steering }) => steering?.delta) && 'It carries its Δ, which steers at that layer. '}
            {refusal ?? (needs.length > 0 && `To run it as it was, you need ${needs.join(' and ')}. `)} Your
            own settings are not changed.
          </p>
          <UseLoadedModel />
          <Button variant="quiet" onClick={() => adoptShown()}>
            Use these settings
          </Button>
          <Button onClick={returnToOwn}>
            <Undo2 aria-hidden /> Back to my work
          </Button>
        </div>
        <Comparison scene={scene} />
      </section>
    </div>
  );
}
