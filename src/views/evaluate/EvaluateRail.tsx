import { memo, type ReactNode } from 'react';
import { changePlan, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { useModel } from '../../state/model.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { Disclosure } from '../controls/Disclosure.tsx';
import { Field } from '../controls/Field.tsx';
import { NumberField } from '../controls/NumberField.tsx';
import { GateSettings } from '../deliberate/GateSettings.tsx';
import { GenerationSettings } from '../settings/GenerationSettings.tsx';
import { PromptEditor } from '../settings/PromptEditor.tsx';
import { LogList } from './LogList.tsx';

function SteeringSettings({ withDials }: { withDials: boolean }): ReactNode {
  const { layer, alpha } = useSettings();
  const depth = useModel((model) => model.info?.layers ?? 1000);
  return (
    <Disclosure title="Steering">
      {withDials && (
        <>
          <NumberField
            label="Layer"
            paper="16 of 32"
            whole
            min={0}
            max={depth - 1}
            value={layer}
            onChange={(value) => changeSettings({ layer: value })}
          />
          <NumberField
            label="Strength α"
            paper="1"
            min={-100}
            max={100}
            value={alpha}
            onChange={(value) => changeSettings({ alpha: value })}
          />
        </>
      )}
      <p className="hint">The source of Δ, its pooling and its positions are those of the Steer tab.</p>
    </Disclosure>
  );
}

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
        {planUses(plan, 'steers') && <SteeringSettings withDials={plan.type === 'methods'} />}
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
