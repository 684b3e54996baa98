import { memo, type ReactNode } from 'react';
import { changePlan, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { Disclosure } from '../controls/Disclosure.tsx';
import { Field } from '../controls/Field.tsx';
import { NumberField } from '../controls/NumberField.tsx';
import { GateSettings } from '../deliberate/GateSettings.tsx';
import { GenerationSettings } from '../settings/GenerationSettings.tsx';
import { PromptEditor } from '../settings/PromptEditor.tsx';
import SteeringSettings from '../steer/SteeringSettings.tsx';
import { LogList } from './LogList.tsx';

export const EvaluateRail = memo(function EvaluateRail(): ReactNode {
  const plan = usePlan();
  const seed = useSettings((settings) => settings.seed);
  return (
    <aside className="rail" aria-label="Logs and settings">
      <h2 className="eyebrow">Logs in this browser</h2>
      <LogList />
      <h2 className="eyebrow next-run">The next run</h2>
      <div className="rail-more">
        {plan.type !== 'steering' && (
          <Disclosure title="When to think twice">
            <GateSettings />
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
        <Disclosure title="Sample and label">
          <NumberField
            label="Sample seed"
            hint="Picks the questions. With one seed, a larger sample holds every smaller one."
            whole
            min={0}
            max={2 ** 31 - 1}
            value={seed}
            onChange={(value) => changeSettings({ seed: value })}
          />
          <Field label="Label" hint="Names the log beside others, such as “in-domain”.">
            {(attributes) => (
              <input
                className="input"
                maxLength={60}
                value={plan.label}
                onChange={({ target }) => changePlan({ label: target.value })}
                {...attributes}
              />
            )}
          </Field>
        </Disclosure>
      </div>
    </aside>
  );
});
