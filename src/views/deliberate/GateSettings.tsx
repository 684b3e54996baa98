import { memo, type ReactNode, useMemo } from 'react';
import { isMeasuredBy, isTokenSignal, TOKEN_SIGNALS } from '../../core/run.ts';
import { methodOf } from '../../methods/table.ts';
import { calibrate } from '../../state/calibration.ts';
import { choose, useDocument, useRunner, useTask } from '../../state/document/store.ts';
import { MOST_TAU, useIsStandIn, useSettings, useThinkingMode } from '../../state/settings.ts';
import { calibrationPeaks, tauFrom } from '../../utd/calibration.ts';
import { SIGNAL_NAMES, signalOf, readsProbe } from '../../utd/signals.ts';
import { crosses, PAPER_PRESET } from '../../utd/threshold.ts';
import { Button } from '../controls/elements.tsx';
import { Segmented, Slider } from '../controls/fields.tsx';
import { FailureNotice, TaskProgress } from '../controls/notices.tsx';
import { ProbeField, SampleSettings, SelfCheckField } from './method-fields.tsx';

/** τ, what it would do on the calibration's questions, and its presets. */
function TauControl(): ReactNode {
  const { signal, window, maxTokens, tau } = useSettings();
  const { readAt } = signalOf({ signal });
  const pinned = useDocument(({ choices }) => choices.tau != null);
  const isAdvised = useDocument(({ advice }) => advice.threshold?.signal === signal);
  const isRecordings = useIsStandIn();
  const ready = useRunner() !== undefined;
  const calibration = useDocument((document) => document.calibration);
  const lookUp = useTask('lookUp').useState();
  const calibrateTask = useTask('calibrate');
  const calibrating = calibrateTask.useState((task) => task.running);
  const failure = calibrateTask.useState((task) => task.failure);
  const known = useMemo(() => {
    const reading = { signal, window, maxTokens };
    return calibration && { ...tauFrom(calibration, reading), peaks: calibrationPeaks(calibration, reading) };
  }, [calibration, signal, window, maxTokens]);

  const advisedBy = isRecordings ? 'was picked for the recording' : 'follows the model’s calibration';
  const status = known
    ? `This τ fires on ${known.peaks.filter((peak) => crosses(peak, tau)).length} of ${known.total} ${known.calibration.questions}.`
    : ready && !lookUp.running
      ? `There is no calibration for this model and these prompts${pinned ? '' : ', so this τ is a guess'}.`
      : !pinned && (isAdvised ? `This τ ${advisedBy}.` : 'This τ is a guess until a model is loaded.');
  return (
    <div className="field">
      <Slider
        label="Threshold τ"
        hint={`The model reconsiders once the ${readAt ? 'signal' : 'window’s mean'} is above this.`}
        paper={readAt ? undefined : `${PAPER_PRESET.tau}, never reached in our runs`}
        value={tau}
        min={0}
        max={signalOf({ signal }).mostTau}
        typedMax={MOST_TAU}
        step={0.01}
        onChange={(value) => choose({ tau: value })}
      />
      {status && <p className="hint number tau-status">{status}</p>}
      <div className="row">
        {known && (
          <Button small aria-pressed={!pinned} onClick={() => choose({ tau: undefined })}>
            Calibrated
          </Button>
        )}
        <Button small title="Surprisal, w = 10, τ = 2.5" onClick={() => choose(PAPER_PRESET)}>
          Paper’s values
        </Button>
        {ready && !known && !lookUp.running && !calibrating && (
          <Button
            small
            title="Drafts answers to the built-in questions, and finds the τ that fires on 40% of them"
            onClick={() => void calibrate()}
          >
            Calibrate
          </Button>
        )}
      </div>
      <TaskProgress task={calibrateTask} label="Calibrating τ" />
      <FailureNotice failure={failure ?? lookUp.failure} />
    </div>
  );
}

/** What decides whether, and how, the model thinks twice. */
export const GateSettings = memo(function GateSettings(): ReactNode {
  const signal = useSettings((settings) => settings.signal);
  const window = useSettings((settings) => settings.window);
  const halt = useSettings((settings) => settings.halt);
  const protocol = useSettings((settings) => settings.protocol);
  const thinks = useThinkingMode() === 'on';
  const kept: readonly string[] = useDocument((document) => document.origin?.signals) ?? TOKEN_SIGNALS;
  const { description, readAt, reads = [] } = signalOf({ signal });
  const model = useDocument((document) => document.model);
  const isDropped = (name: string): boolean =>
    isTokenSignal(name) && !kept.includes(name) && isMeasuredBy(model, name);
  const votes = useSettings((settings) => methodOf(settings).votes);
  return (
    <>
      <TauControl />
      {!readAt && (
        <Slider
          label="Window w"
          hint="How many of the latest tokens are averaged."
          paper={String(PAPER_PRESET.window)}
          value={window}
          min={1}
          max={40}
          typedMax={1000}
          onChange={(value) => choose({ window: value })}
        />
      )}
      <Segmented
        label="Signal"
        hint={`${description}${SIGNAL_NAMES.some(isDropped) ? ' The link kept only one signal; run it for the others.' : ''}`}
        paper="surprisal"
        value={signal}
        options={SIGNAL_NAMES.map((value) => ({
          value,
          label: signalOf({ signal: value }).label,
          disabled: isDropped(value) || !isMeasuredBy(model, value),
        }))}
        onChange={(value) => choose({ signal: value })}
      />
      {reads.includes('samples') && !votes && <SampleSettings />}
      {reads.includes('selfCheck') && <SelfCheckField />}
      {readsProbe({ reads }) && <ProbeField />}
      {readAt !== 'end' && (
        <Segmented
          label="Halt"
          hint={
            halt === 'now'
              ? 'The draft stops at the token that fires.'
              : 'The draft finishes first, so one second thought serves every τ.'
          }
          paper="at once"
          value={halt}
          options={[
            { value: 'now', label: 'At once' },
            { value: 'end', label: 'At the end' },
          ]}
          onChange={(value) => choose({ halt: value })}
        />
      )}
      <Segmented
        label="Protocol"
        hint={
          protocol === 'prompted'
            ? `Chat turns ask for the critique and the answer, so any model will do.${thinks ? ' The trained protocol needs the thinking off.' : ''}`
            : 'Markers open each phase, for a model that was tuned on traces.'
        }
        paper="trained"
        value={protocol}
        options={[
          { value: 'prompted', label: 'Prompted' },
          { value: 'trained', label: 'Trained', disabled: thinks },
        ]}
        onChange={(value) => choose({ protocol: value })}
      />
    </>
  );
});
