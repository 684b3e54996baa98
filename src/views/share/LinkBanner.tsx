import { Link2, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { modelLabel } from '../../core/model-info.ts';
import { neededFiles } from '../../share/snapshot.ts';
import { shortName } from '../../state/model.ts';
import { type Received, useReceived } from '../../state/share/received.ts';
import { useView } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { Comparison } from './Comparison.tsx';
import { RunHere } from './RunHere.tsx';
import './share.css';

/** Says what a link brought, and offers to run it. */
export default function LinkBanner({ received: { link, scene } }: { received: Received }): ReactNode {
  const tab = useView((view) => view.tab);
  const { model, runs } = scene;
  const needs = neededFiles(scene);
  const runnable = (tab === 'deliberate' || tab === 'steer') && scene.question.question.trim() !== '';
  const refusal = pluginRefusal(scene.settings);
  // A plug-in's result opens as a case, which has its own note.
  if (refusal ? runs.length > 0 : !runnable && !(tab === 'evaluate' && link.plan)) return null;
  return (
    <div className="link-banner">
      <section className="card stack" aria-label="What you opened">
        <div className="row">
          <Link2 aria-hidden />
          <p>
            <strong>
              {link.caption?.title ?? (runs.length > 0 ? 'A result from a link' : 'Settings from a link')}.
            </strong>{' '}
            {model &&
              `${runs.length > 0 ? 'Recorded with' : 'Made for'} ${shortName(modelLabel(model))} (${model.revision.slice(0, 7)}), ${model.weights} on ${model.backend}.`}{' '}
            {link.dataset &&
              `The plan is for the questions of “${link.dataset.name}”, which a link does not hold. `}
            {runs.some(({ steering }) => steering?.delta) &&
              'It carries its Δ, which steers at that layer until you close this. '}
            {refusal ?? (needs.length > 0 && `To run it as it was, you need ${needs.join(' and ')}.`)}
          </p>
          {model && runnable && !refusal && <RunHere model={model} />}
          <Button
            variant="quiet"
            aria-label="Close this note"
            onClick={() => useReceived.setState({ received: undefined })}
          >
            <X aria-hidden />
          </Button>
        </div>
        <Comparison scene={scene} />
      </section>
    </div>
  );
}
