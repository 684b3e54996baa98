import { Check } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { METHOD_NAMES, methodOf } from '../../methods/table.ts';
import { changePlan, CONTROLS, listFaults, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { useModel } from '../../state/model.ts';
import { MOST_TAU } from '../../state/settings.ts';
import { defaultGrid } from '../../steering/grid.ts';
import { type Explained, Field, isInRange, type NumberRange, Segmented } from '../controls/fields.tsx';
import { parseNumberList } from '../controls/number-list.ts';
import { SOURCE_LABELS } from '../steer/labels.ts';

interface ChipsProps<Value extends string> {
  label: string;
  values: Value[];
  options: { value: Value; label: string; hint: string }[];
  onChange: (values: Value[]) => void;
}

/** Any number of choices among a few. They come back in the order of `options`. */
function Chips<Value extends string>({ label, values, options, onChange }: ChipsProps<Value>): ReactNode {
  const toggle = (toggled: Value): void =>
    onChange(
      options.map(({ value }) => value).filter((value) => values.includes(value) !== (value === toggled)),
    );
  return (
    <div className="row chips" role="group" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} title={option.hint}>
          <input
            type="checkbox"
            checked={values.includes(option.value)}
            onChange={() => toggle(option.value)}
          />
          <Check aria-hidden />
          {option.label}
        </label>
      ))}
    </div>
  );
}

interface ListFieldProps extends Explained, NumberRange {
  values: number[];
  /** What an empty list means. Without this, the list can't be empty. */
  placeholder?: string;
  onChange: (values: number[]) => void;
}

/** Numbers with commas between them. A list that can't be used stays as typed, and holds up the run. */
function ListField({
  values,
  min,
  max,
  whole,
  placeholder,
  onChange,
  ...explained
}: ListFieldProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const faultIn = (text: string): string | undefined => {
    const list = parseNumberList(text, whole);
    if (!list) return 'Write one number as 0.5, or two with a space after the comma.';
    const fit = list.every((value) => isInRange(value, { min, max, whole }));
    return fit && (list.length > 0 || placeholder !== undefined)
      ? undefined
      : `List ${whole ? 'whole ' : ''}numbers from ${min} to ${max}, with commas between them.`;
  };
  const error = typed === undefined ? undefined : faultIn(typed);
  const { label } = explained;
  useEffect(() => {
    if (error) listFaults.set(label, error);
    return () => void listFaults.delete(label);
  }, [label, error]);
  return (
    <Field {...explained} error={error}>
      {(attributes) => (
        <input
          className="input number"
          autoComplete="off"
          aria-invalid={error !== undefined}
          placeholder={placeholder}
          value={typed ?? values.join(', ')}
          onBlur={() => !error && setTyped(undefined)}
          onChange={({ target }) => {
            setTyped(target.value);
            if (!faultIn(target.value)) onChange(parseNumberList(target.value, whole)!);
          }}
          {...attributes}
        />
      )}
    </Field>
  );
}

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
            options={CONTROLS.map((value) => ({ value, ...SOURCE_LABELS[value] }))}
            onChange={(controls) => changePlan({ controls })}
          />
          <span className="hint">Controls: if they do as well, the question’s own Δ does not matter.</span>
        </div>
      )}
    </>
  );
}
