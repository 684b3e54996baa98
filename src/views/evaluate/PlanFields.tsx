import type { ReactNode } from 'react';
import { METHOD_NAMES, methodOf } from '../../methods/table.ts';
import { changePlan, CONTROLS, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { useModel } from '../../state/model.ts';
import { MOST_TAU } from '../../state/settings.ts';
import { defaultGrid } from '../../steering/grid.ts';
import { Segmented } from '../controls/Segmented.tsx';
import { SOURCE_WORDS } from '../steer/feed-words.ts';
import { Chips } from './Chips.tsx';
import { ListField } from './ListField.tsx';

function ThresholdFields(): ReactNode {
  const { windows, taus, sweepHalt } = usePlan();
  return (
    <div className="plan-fields">
      <ListField
        label="Windows w"
        hint="Tokens averaged."
        paper="10"
        whole
        min={1}
        max={1000}
        values={windows}
        onChange={(values) => changePlan({ windows: values })}
      />
      <ListField
        label="Thresholds τ"
        hint={sweepHalt === 'end' ? 'Any other can be tried afterwards.' : 'Needed beforehand.'}
        paper="2.5"
        min={0}
        max={MOST_TAU}
        placeholder={sweepHalt === 'end' ? 'spread over the drafts' : 'such as 0.6, 0.8, 1'}
        values={taus}
        onChange={(values) => changePlan({ taus: values })}
      />
      <Segmented
        label="Halt the draft"
        hint={
          sweepHalt === 'end' ? 'One critique serves every setting.' : 'A critique for each halting point.'
        }
        value={sweepHalt}
        options={[
          { value: 'end', label: 'At the end' },
          { value: 'now', label: 'At once' },
        ]}
        onChange={(value) => changePlan({ sweepHalt: value })}
      />
    </div>
  );
}

function SteeringFields(): ReactNode {
  const { layers, alphas } = usePlan();
  const info = useModel((model) => model.info);
  const defaults = info && defaultGrid(info);
  return (
    <div className="plan-fields">
      <ListField
        label="Layers"
        hint="Counted from 0."
        paper="12, 16, 20 of 32"
        whole
        min={0}
        max={(info?.layers ?? 1000) - 1}
        placeholder={defaults?.layers.join(', ') ?? '⅜, ½ and ⅝ of the depth'}
        values={layers}
        onChange={(values) => changePlan({ layers: values })}
      />
      <ListField
        label="Strengths α"
        hint="Vanilla and “Wait,” run beside the grid."
        min={-100}
        max={100}
        placeholder={defaults?.alphas.join(', ') ?? 'the model’s range'}
        values={alphas}
        onChange={(values) => changePlan({ alphas: values })}
      />
    </div>
  );
}

/** What the chosen kind of experiment varies. */
export function PlanFields(): ReactNode {
  const plan = usePlan();
  return (
    <>
      {plan.type === 'methods' && (
        <Chips
          label="Methods"
          values={plan.methods}
          options={METHOD_NAMES.map((value) => ({
            value,
            label: methodOf({ method: value }).label,
            hint: methodOf({ method: value }).description,
          }))}
          onChange={(methods) => changePlan({ methods })}
        />
      )}
      {plan.type === 'thresholds' && <ThresholdFields />}
      {plan.type === 'steering' && <SteeringFields />}
      {planUses(plan, 'steers') && (
        <div className="row">
          <Chips
            label="Controls"
            values={plan.controls}
            options={CONTROLS.map((value) => ({ value, ...SOURCE_WORDS[value] }))}
            onChange={(controls) => changePlan({ controls })}
          />
          <span className="hint">Controls: if they do as well, the question’s own Δ does not matter.</span>
        </div>
      )}
    </>
  );
}
