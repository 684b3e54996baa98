import { create } from 'zustand';
import type { ModelInfo } from '../core/model-info.ts';
import type { Settings } from '../core/settings.ts';
import { defaultSettings, SMALL_MODEL } from '../methods/settings.ts';
import { signalOf } from '../utd/signals.ts';
import { PAPER_PRESET } from '../utd/threshold.ts';
import { useModel } from './model.ts';

/** The page always has a τ line to draw. */
export type PageSettings = Settings & { tau: number };

/** The highest τ that a control takes. No token comes near it. */
export const MOST_TAU = 20;

export const useSettings = create<PageSettings>(() => ({
  ...defaultSettings(SMALL_MODEL),
  tau: signalOf(PAPER_PRESET).guessedTau,
}));

/**
 * τ follows the calibration until it is pinned, and the source of Δ follows the model's trigger.
 * `model` names the model that the settings were made for.
 */
export const useSettingsFit = create<{ tauPinned: boolean; sourcePinned?: boolean; model?: string }>(() => ({
  tauPinned: false,
}));

/** Setting τ pins it; another signal has another scale, and so frees it. */
export function changeSettings(change: Partial<PageSettings>): void {
  const { signal, tau } = change;
  if (signal !== undefined || tau !== undefined) useSettingsFit.setState({ tauPinned: tau !== undefined });
  useSettings.setState({ ...(signal && { tau: signalOf({ signal }).guessedTau }), ...change });
}

function settingsOwner({ name, adapter }: Pick<ModelInfo, 'name' | 'adapter'>): string {
  return adapter ? `${name} + ${adapter}` : name;
}

/** Takes over a run's settings, though never the forced read-out: what is run here is graded by its text. */
export function showSettings(settings: Settings, model?: ModelInfo): void {
  useSettingsFit.setState({
    tauPinned: settings.tau !== null,
    sourcePinned: true,
    model: model && settingsOwner(model),
  });
  useSettings.setState(
    { ...settings, grading: 'text', tau: settings.tau ?? signalOf(settings).guessedTau },
    true,
  );
}

// Another model has other layers, reads options differently, and needs its own τ.
useModel.subscribe(({ info }) => {
  if (!info || settingsOwner(info) === useSettingsFit.getState().model) return;
  const { options, layer, protocol } = defaultSettings(info);
  useSettingsFit.setState({ model: settingsOwner(info) });
  changeSettings({ options, layer, protocol, signal: useSettings.getState().signal });
});
