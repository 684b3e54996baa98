import { describeLayers } from '../../core/layers.ts';
import { ChevronDown, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { type MethodSetting, withMethodDefaults } from '../../core/settings.ts';
import type { Plan } from '../../eval/format.ts';
import { shownDocument, useDocument } from '../../state/document/store.ts';
import { useData } from '../../state/evaluate/data.ts';
import { changePlan, planReads, planUses, usePlan } from '../../state/evaluate/plan.ts';
import { evaluateTask, runEvaluation } from '../../state/evaluate/run.ts';
import { useIsStandIn, useJobThinkingMode, useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { useView } from '../../state/view.ts';
import { BUILT_IN_LABEL } from '../../tasks/built-in.ts';
import { signalOf } from '../../utd/signals.ts';
import { Button } from '../controls/elements.tsx';
import { MissingDelta } from '../steer/MissingDelta.tsx';
import { deltaLabel } from '../steer/labels.ts';
import { PlanFields } from './PlanFields.tsx';
import { SampleBlanks } from './DataPicker.tsx';
import { StartButton } from './StartButton.tsx';

const EXPERIMENTS: Record<Plan['type'], string> = {
  methods: 'Compare methods',
  thresholds: 'Sweep window × threshold',
  steering: 'Sweep layer × α',
  thinking: 'Sweep the thinking’s end',
};

/** The settings in the rail that this plan reads. */
function SettingsInUse(): ReactNode {
  const plan = usePlan();
  const thinking = useJobThinkingMode();
  const settings = withMethodDefaults(useSettings());
  const { maxTokens, temperature, signal, window, tau, layer, layers, alpha } = settings;
  const reads = (name: MethodSetting): boolean =>
    plan.type === 'methods' && planReads(plan, signal).includes(name);
  const delta = useDelta();
  const isStandIn = useIsStandIn();
  const isCalibrated = useDocument(({ advice }) => !advice.standIn && advice.threshold?.signal === signal);
  const isPinned = useDocument(({ choices }) => choices.tau != null);
  const isBuiltIn = useData((data) => !data.choice);
  const parts = [
    isBuiltIn && `The built-in questions are ${BUILT_IN_LABEL}`,
    isStandIn
      ? 'length, thinking and sampling follow the model once it is loaded, unless you set them'
      : `up to ${maxTokens} tokens a phase`,
    thinking && `thinking ${thinking}`,
    !isStandIn &&
      temperature > 0 &&
      (plan.type === 'thresholds' ? 'greedy, as every (w, τ) sweep is' : `temperature ${temperature}`),
    planUses(plan, 'gated') &&
      `UTD at ${signalOf(settings).readAt ? signal : `w = ${window}`}, τ = ${tau.toFixed(2)}${isCalibrated || isPinned ? '' : ' (a guess)'}`,
    reads('samples') && `${settings.samples} samples at temperature ${settings.sampleTemperature}`,
    reads('thinkMax') && `a budget of ${settings.thinkMax} tokens`,
    reads('confidence') && `early exit above ${settings.confidence}`,
    planUses(plan, 'steers') &&
      `Δ: ${deltaLabel({ ...delta, source: delta.origin })}${plan.type === 'methods' ? ` at ${describeLayers({ layer, layers })}, α = ${alpha}` : layers && plan.layers.length === 0 ? ` at ${describeLayers({ layer, layers })} together` : ''}`,
  ];
  return <p className="hint plan-summary">{parts.filter(Boolean).join(' · ')}</p>;
}

/** The experiment, as one sentence whose blanks are its controls. */
export function PlanComposer(): ReactNode {
  const plan = usePlan();
  const { type, limit } = plan;
  const document = useView(shownDocument);
  const linked = useDocument(({ opening, model }) => opening && model);
  const dataset = useData((data) => data.dataset);
  const running = evaluateTask.useState((task) => task.running);
  const steers = planUses(plan, 'steers');
  const delta = useDelta();
  return (
    <section className="plan" aria-label="Experiment">
      <h2 className="eyebrow">Experiment</h2>
      <p className="plan-sentence">
        <span className="blank">
          {EXPERIMENTS[type]}
          <ChevronDown aria-hidden />
          <select
            aria-label="Kind of experiment"
            value={type}
            onChange={({ target }) => changePlan({ type: target.value as Plan['type'] })}
          >
            {Object.entries(EXPERIMENTS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </span>{' '}
        on <SampleBlanks limit={limit} onLimit={(value) => changePlan({ limit: value })} />
      </p>
      <PlanFields />
      <div className="notice missing-delta">{steers && <MissingDelta delta={delta} />}</div>
      <div className="row plan-foot">
        <SettingsInUse />
        {running ? (
          <Button once onClick={evaluateTask.cancel}>
            <Square aria-hidden /> Stop
          </Button>
        ) : (
          dataset && (
            <StartButton
              label="Run"
              kind={dataset.questions[0]?.kind}
              model={linked}
              onStart={() => runEvaluation(document)}
            />
          )
        )}
      </div>
    </section>
  );
}
