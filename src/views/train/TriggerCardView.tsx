import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { shown } from '../../state/document/store.ts';
import { shortName, useModel } from '../../state/model.ts';
import { deltaOf, useDelta } from '../../state/sources.ts';
import { turnDials } from '../../state/steer.ts';
import { useFit } from '../../state/train/fit.ts';
import { fileOf, useTriggers } from '../../state/triggers.ts';
import { useView } from '../../state/view.ts';
import { describeGain, describeTransitions, fitsShape, overallError } from '../../steering/trigger/card.ts';
import type { ListedTrigger } from '../../worker/trigger-store.ts';
import { LinesChart } from '../charts/LinesChart.tsx';
import { Badge, Button } from '../controls/elements.tsx';
import { fileLabel } from '../steer/labels.ts';
import { Step } from './Step.tsx';

function Card({ trigger }: { trigger: ListedTrigger }): ReactNode {
  const { card } = trigger;
  const model = useModel((state) => state.info);
  const notes = useFit((state) => state.notes);
  const overall = overallError(card);
  const fits = !model || fitsShape(card, model);
  const lineOf = (key: 'trigger' | 'mean'): { points: { x: number; y: number }[]; note: string } => ({
    points: card.errors.map((error, x) => ({ x, y: error[key] })),
    note: overall[key].toFixed(3),
  });
  const facts = {
    Model: `${shortName(card.model.name)}, ${card.model.weights}`,
    Encoder: `${shortName(card.encoder.name)}, ${card.route === 'fit' ? 'frozen' : 'fine-tuned'}`,
    Questions: card.datasets.join(', '),
    Pairs: `${card.trained} trained on, ${card.heldOut} held out`,
  };
  const steer = (): void => {
    useView.setState({ tab: 'steer', opened: undefined });
    turnDials({ source: 'trigger', trigger: fileOf(trigger) });
  };
  return (
    <div className="step-split">
      <div className="field">
        <p className="verdict-line">{describeGain(card)}</p>
        <p className="hint">Squared error on held-out pairs ÷ mean ‖Δ‖². Lower is better.</p>
        <LinesChart
          xLabel="layer"
          description="Held-out error by layer"
          lines={[
            { label: 'Trigger', colour: 'var(--accent)', ...lineOf('trigger') },
            { label: 'Always the mean Δ', colour: 'var(--ink-soft)', dashed: true, ...lineOf('mean') },
          ]}
        />
      </div>
      <div className="stack">
        <table className="facts">
          <tbody>
            {Object.entries(facts).map(([name, value]) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>{value}</td>
              </tr>
            ))}
          </tbody>
        </table>
        <p className="hint">{describeTransitions(card.transitions)}.</p>
        {[...notes, ...(fits ? [] : [`It can’t steer the loaded model. Load ${card.model.name}.`])].map(
          (note) => (
            <p key={note} className="hint caution">
              {note}
            </p>
          ),
        )}
        <Button variant="primary" disabled={!fits} onClick={steer}>
          Steer with it <ArrowRight aria-hidden />
        </Button>
      </div>
    </div>
  );
}

export function useShownTrigger(): ListedTrigger | undefined {
  const picked = useFit((state) => state.shown);
  useDelta();
  const { triggers } = useTriggers();
  return triggers.find(({ place }) => place === picked) ?? deltaOf(shown(), { source: 'trigger' }).trigger;
}

/** What a trigger was trained on, and whether it beats the mean. */
export function TriggerCardView(): ReactNode {
  const trigger = useShownTrigger();
  return (
    <Step step={3} title="Trigger" aside={trigger && <Badge>{fileLabel(trigger)}</Badge>}>
      {trigger ? (
        <Card trigger={trigger} />
      ) : (
        <div className="placeholder">
          <p>
            A trigger shows here, with its error on held-out pairs beside that of always predicting the mean
            Δ.
          </p>
        </div>
      )}
    </Step>
  );
}
