import { Check } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { GATED_METHODS, METHOD_NAMES, methodOf } from '../../methods/table.ts';
import { listLayers } from '../../core/layers.ts';
import { useDocument } from '../../state/document/store.ts';
import {
  changePlan,
  CONTROLS,
  listFault,
  type ListName,
  LISTS,
  listText,
  planUses,
  typeList,
  usePlan,
} from '../../state/evaluate/plan.ts';
import { useModel } from '../../state/model.ts';
import { useJobThinkingMode } from '../../state/settings.ts';
import { defaultGrid } from '../../steering/grid.ts';
import { MEASURED_SIGNALS, signalOf } from '../../utd/signals.ts';
import { type Explained, Field, Segmented } from '../controls/fields.tsx';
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

interface ListFieldProps extends Omit<Explained, 'label'> {
  name: ListName;
  /** What an empty list means. */
  placeholder?: string;
}

/** Numbers with commas between them. */
function ListField({ name, placeholder, ...explained }: ListFieldProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const text = useDocument((document) => listText(document, name));
  const error = useDocument((document) => listFault(document, name));
  return (
    <Field {...explained} label={LISTS[name].label} error={error}>
      {(attributes) => (
        <input
          className="input number"
          autoComplete="off"
          aria-invalid={error !== undefined}
          placeholder={placeholder}
          value={typed ?? text}
          onBlur={() => setTyped(undefined)}
          onChange={({ target }) => {
            setTyped(target.value);
            typeList(name, target.value);
          }}
          {...attributes}
        />
      )}
    </Field>
  );
}

function ThresholdFields(): ReactNode {
  const { sweepHalt } = usePlan();
  return (
    <div className="plan-fields">
      <ListField name="windows" hint="Tokens averaged." paper="10" />
      <ListField
        name="taus"
        hint={sweepHalt === 'end' ? 'Any other can be tried afterwards.' : 'Needed beforehand.'}
        paper="2.5"
        placeholder={sweepHalt === 'end' ? 'spread over the drafts' : 'such as 0.6, 0.8, 1'}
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
  const info = useModel((model) => model.info);
  const defaults = info && defaultGrid(info);
  const together = useDocument(({ settings }) => settings.layers);
  return (
    <div className="plan-fields">
      <ListField
        name="layers"
        hint="Counted from 0."
        paper="12, 16, 20 of 32"
        placeholder={
          (together && `${listLayers(together)} together`) ??
          defaults?.layers.join(', ') ??
          '⅜, ½ and ⅝ of the depth'
        }
      />
      <ListField
        name="alphas"
        hint="Vanilla and “Wait,” run beside the grid."
        placeholder={defaults?.alphas.join(', ') ?? 'the model’s range'}
      />
    </div>
  );
}

function ThinkingFields(): ReactNode {
  return (
    <div className="plan-fields">
      <ListField
        name="thinkMaxes"
        hint="In tokens. Each question is thought through once."
        placeholder="none"
      />
      <ListField name="confidences" hint="For an early exit." placeholder="none" />
    </div>
  );
}

/** Each second thought, as its method without a gate and its method with one. */
const SECOND_THOUGHTS = GATED_METHODS.map((method) => ({ ...methodOf({ method }), method }));

/** Methods by what they do: answer once, think again every time, or think again if the gate fires. */
function MethodFields(): ReactNode {
  const { methods, signals } = usePlan();
  const thinks = useJobThinkingMode() === 'on';
  const optionOf = (
    value: string,
    label = methodOf({ method: value }).label,
  ): ChipsProps<string>['options'][number] => ({
    ...{ value, label },
    hint: methodOf({ method: value }).description,
  });
  const isSecond = (name: string): boolean =>
    SECOND_THOUGHTS.some(({ method, ungated }) => name === method || name === ungated);
  const others = METHOD_NAMES.filter(
    (name) =>
      !isSecond(name) && (thinks || methods.includes(name) || !methodOf({ method: name }).endsThinking),
  );
  const rows = {
    'Answer once': others.filter((method) => !methodOf({ method }).reviews).map((name) => optionOf(name)),
    'Think again, always': [
      ...SECOND_THOUGHTS.map(({ ungated, secondThought }) => optionOf(ungated!, secondThought)),
      ...others.filter((method) => methodOf({ method }).reviews).map((name) => optionOf(name)),
    ],
    'Think again if unsure': SECOND_THOUGHTS.map(({ method, secondThought }) =>
      optionOf(method, secondThought),
    ),
  };
  return (
    <div className="method-rows">
      {Object.entries(rows).map(([label, options]) => {
        const isElsewhere = (name: string): boolean =>
          methods.includes(name) && !options.some(({ value }) => value === name);
        return (
          <Fragment key={label}>
            <span className="hint" aria-hidden>
              {label}
            </span>
            <Chips
              {...{ label, options }}
              values={methods}
              onChange={(ticked) =>
                changePlan({
                  methods: METHOD_NAMES.filter((name) => ticked.includes(name) || isElsewhere(name)),
                })
              }
            />
          </Fragment>
        );
      })}
      <span className="hint" aria-hidden>
        Also measure
      </span>
      <Chips
        label="Also measure"
        values={signals}
        options={MEASURED_SIGNALS.map((value) => ({
          value,
          label: signalOf({ signal: value }).label,
          hint: signalOf({ signal: value }).description,
        }))}
        onChange={(ticked) => changePlan({ signals: ticked })}
      />
    </div>
  );
}

/** What the chosen kind of experiment varies. */
export function PlanFields(): ReactNode {
  const plan = usePlan();
  return (
    <>
      {plan.type === 'methods' && <MethodFields />}
      {plan.type === 'thresholds' && <ThresholdFields />}
      {plan.type === 'steering' && <SteeringFields />}
      {plan.type === 'thinking' && <ThinkingFields />}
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
