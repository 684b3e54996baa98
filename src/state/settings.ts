import { create } from 'zustand';
import type { ModelInfo } from '../core/model-info.ts';
import { pluginEntry, type Settings } from '../core/settings.ts';
import { defaultSettings, SMALL_MODEL } from '../methods/settings.ts';
import { methodOf } from '../methods/table.ts';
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

/**
 * Takes over a run's settings, except those that the page can't run: a plug-in's method or signal, the τ on that
 * signal's scale, and any grading but by the text.
 */
export function showSettings({ plugins, ...settings }: Settings, model?: ModelInfo): void {
  const { method, signal } = useSettings.getInitialState();
  if (pluginEntry({ plugins }, 'method', settings.method)) settings.method = method;
  if (pluginEntry({ plugins }, 'signal', settings.signal)) Object.assign(settings, { signal, tau: null });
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

/** Deliberate and Steer share the one method that is gated and steers, and otherwise each runs its own. */
export function steersIfUnsure(settings: Settings): boolean {
  const { gated = false, steers = false } = methodOf(settings);
  return gated && steers;
}

export const deliberationMethod = (settings: Settings): string =>
  steersIfUnsure(settings) ? settings.method : 'utd';
export const steeringMethod = (settings: Settings): string =>
  steersIfUnsure(settings) ? settings.method : 'steer';

// Another model has other layers, reads options differently, and needs its own τ.
useModel.subscribe(({ info }) => {
  if (!info || settingsOwner(info) === useSettingsFit.getState().model) return;
  const { options, layer, protocol } = defaultSettings(info);
  useSettingsFit.setState({ model: settingsOwner(info) });
  changeSettings({ options, layer, protocol, signal: useSettings.getState().signal });
});
