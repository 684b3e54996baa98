import { Grid3x3, type LucideIcon, Scale, Spline } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Plan } from '../../eval/format.ts';
import { choose } from '../../state/document/store.ts';
import { changePlan, planReads, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { useSettings } from '../../state/settings.ts';
import { Disclosure } from '../controls/elements.tsx';
import { Field, NumberField } from '../controls/fields.tsx';
import { GateSettings } from '../deliberate/GateSettings.tsx';
import { BudgetSettings, ExitSettings, SampleSettings } from '../deliberate/method-fields.tsx';
import { BeliefSwitch, GenerationSettings, PromptEditor, ThinkingSwitch } from '../settings/generation.tsx';
import SteeringSettings from '../steer/SteeringSettings.tsx';
import { MAX_NAME_LENGTH } from './LogList.tsx';
import { PlanComposer } from './PlanComposer.tsx';

const EXPERIMENTS: [type: Plan['type'], Icon: LucideIcon, question: string, answer: string][] = [
  [
    'methods',
    Scale,
    'Does thinking twice help?',
    'Every method answers the same questions. See what each one fixes and breaks, what it costs, and whether the difference is more than noise.',
  ],
  [
    'thresholds',
    Spline,
    'When is it worth the tokens?',
    'Each question gets one draft and one critique. Then slide w and τ from never to always, beside a control that fires at random.',
  ],
  [
    'steering',
    Grid3x3,
    'Where, and how hard, to steer?',
    'A grid of layers and strengths, beside “Wait,” and the controls. Each cell opens its answers.',
  ],
];

/** Says what each kind of experiment tells. */
function Experiments(): ReactNode {
  const chosen = usePlan().type;
  return (
    <div className="welcome">
      {EXPERIMENTS.map(([type, Icon, question, answer]) => (
        <button
          key={type}
          type="button"
          className="card"
          aria-pressed={type === chosen}
          onClick={() => changePlan({ type })}
        >
          <Icon aria-hidden />
          <strong>{question}</strong>
          <span>{answer}</span>
        </button>
      ))}
    </div>
  );
}

export function SetUp(): ReactNode {
  return (
    <>
      <PlanComposer />
      <Experiments />
    </>
  );
}

export const SetUpRail = memo(function SetUpRail(): ReactNode {
  const plan = usePlan();
  const seed = useSettings((settings) => settings.seed);
  const reads = plan.type === 'methods' ? planReads(plan) : [];
  return (
    <>
      <ThinkingSwitch forJobs />
      <h2 className="eyebrow">The next run</h2>
      <BeliefSwitch value={plan.belief ?? false} onChange={(belief) => changePlan({ belief })} />
      <div className="rail-more">
        {(plan.type === 'methods' || plan.type === 'thresholds') && (
          <Disclosure title="When to think twice">
            <GateSettings />
          </Disclosure>
        )}
        {reads.includes('samples') && (
          <Disclosure title="Samples">
            <SampleSettings />
          </Disclosure>
        )}
        {(reads.includes('thinkMax') || reads.includes('confidence')) && (
          <Disclosure title="When to stop thinking">
            {reads.includes('thinkMax') && <BudgetSettings />}
            {reads.includes('confidence') && <ExitSettings />}
          </Disclosure>
        )}
        {planUses(plan, 'steers') && (
          <Disclosure title="Steering">
            <SteeringSettings withDials={plan.type === 'methods'} />
            <p className="hint">Positions are those of the Steer tab.</p>
          </Disclosure>
        )}
        <GenerationSettings />
        <PromptEditor first="critique" />
        <Disclosure title="Sample and name">
          <NumberField
            label="Sample seed"
            hint="Picks the questions. With one seed, a larger sample holds every smaller one."
            whole
            min={0}
            max={2 ** 31 - 1}
            value={seed}
            onChange={(value) => choose({ seed: value })}
          />
          <Field label="Name" hint="Names the log beside others, such as “in-domain”.">
            {(attributes) => (
              <input
                className="input"
                maxLength={MAX_NAME_LENGTH}
                value={plan.label}
                onChange={({ target }) => changePlan({ label: target.value })}
                {...attributes}
              />
            )}
          </Field>
        </Disclosure>
      </div>
    </>
  );
});
