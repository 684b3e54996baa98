import { type ReactNode, useMemo } from 'react';
import {
  calibrate,
  calibrateTask,
  followCalibration,
  lookUpTask,
  useCalibration,
} from '../../state/calibration.ts';
import { useModel } from '../../state/model.ts';
import { changeSettings, MOST_TAU, useSettings, useSettingsFit } from '../../state/settings.ts';
import { calibrationPeaks, tauFrom } from '../../utd/calibration.ts';
import { signalOf } from '../../utd/signals.ts';
import { crosses, PAPER_PRESET } from '../../utd/threshold.ts';
import { Button } from '../controls/Button.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { Slider } from '../controls/Slider.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';

/** τ, what it would do on the calibration's questions, and its presets. */
export function TauControl(): ReactNode {
  const { signal, window, maxTokens, tau } = useSettings();
  const pinned = useSettingsFit((fit) => fit.tauPinned);
  const ready = useModel((model) => model.info !== undefined);
  const { calibration } = useCalibration();
  const lookUp = lookUpTask.useState();
  const calibrating = calibrateTask.useState((task) => task.running);
  const failure = calibrateTask.useState((task) => task.failure);
  const known = useMemo(() => {
    const reading = { signal, window, maxTokens };
    return calibration && { ...tauFrom(calibration, reading), peaks: calibrationPeaks(calibration, reading) };
  }, [calibration, signal, window, maxTokens]);

  const status = known
    ? `This τ fires on ${known.peaks.filter((peak) => crosses(peak, tau)).length} of ${known.total} ${known.calibration.questions}.`
    : ready && !lookUp.running
      ? `There is no calibration for this model and these prompts${pinned ? '' : ', so this τ is a guess'}.`
      : !pinned && 'This τ is a guess until a model is loaded.';
  return (
    <div className="field">
      <Slider
        label="Threshold τ"
        hint="The model reconsiders once the window’s mean is above this."
        paper={`${PAPER_PRESET.tau}, which small models rarely reach`}
        value={tau}
        min={0}
        max={signalOf({ signal }).mostTau}
        typedMax={MOST_TAU}
        step={0.01}
        onChange={(value) => changeSettings({ tau: value })}
      />
      {status && <p className="hint number tau-status">{status}</p>}
      <div className="row">
        {known && (
          <Button small aria-pressed={!pinned} onClick={followCalibration}>
            Calibrated
          </Button>
        )}
        <Button small title="Surprisal, w = 10, τ = 2.5" onClick={() => changeSettings(PAPER_PRESET)}>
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
