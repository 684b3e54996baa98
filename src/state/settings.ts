import { create } from 'zustand';
import type { ThinkingMode } from '../core/chat.ts';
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
 * `model` is the one that the settings were made for.
 */
export const useSettingsFit = create<{ tauPinned: boolean; sourcePinned?: boolean; model?: ModelInfo }>(
  () => ({
    tauPinned: false,
  }),
);

/** Setting τ pins it; another signal has another scale, and so frees it. */
export function changeSettings(change: Partial<PageSettings>): void {
  const { signal, tau } = change;
  if (signal !== undefined || tau !== undefined) useSettingsFit.setState({ tauPinned: tau !== undefined });
  useSettings.setState({ ...(signal && { tau: signalOf({ signal }).guessedTau }), ...change });
}

/** The loaded model or, where only that one can think, the model of the link whose settings are shown. */
export function useThinker(): ModelInfo | undefined {
  return thinkerOf(
    useModel((model) => model.info),
    useSettingsFit((fit) => fit.model),
  );
}

function thinkerOf(...models: (ModelInfo | undefined)[]): ModelInfo | undefined {
  return models.find((model) => model?.thinking);
}

/** Undefined where no model at hand can think. */
export function useThinkingMode(): ThinkingMode | undefined {
  const thinker = useThinker();
  return useSettings((settings) => settings.thinking) ?? thinker?.thinking;
}

/** A token limit that is still the default moves along, and settings that need the other mode give way. */
export function switchThinking(thinking: ThinkingMode): void {
  const model = thinkerOf(useModel.getState().info, useSettingsFit.getState().model);
  if (!model) return;
  const now = useSettings.getState();
  const limitFor = (mode?: ThinkingMode): number => defaultsOf(model, mode).maxTokens;
  changeSettings({
    thinking,
    ...(now.maxTokens === limitFor(now.thinking) && { maxTokens: limitFor(thinking) }),
    ...(thinking === 'on' && { protocol: 'prompted' }),
    ...(thinking === 'off' && now.positions === 'thinking' && { positions: 'all' }),
  });
}

function defaultsOf(model: ModelInfo, thinking?: ThinkingMode): Settings {
  const settings = defaultSettings(model, {}, thinking);
  return { ...settings, maxTokens: Math.min(settings.maxTokens, model.contextLength) };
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
  // A run that sampled among all tokens is stored without a top-p, and the model's must not take its place.
  const advised = model?.defaults?.topP;
  const topP = settings.topP ?? (advised && (settings.temperature > 0 ? 1 : advised));
  useSettingsFit.setState({
    tauPinned: settings.tau !== null,
    sourcePinned: true,
    model,
  });
  useSettings.setState(
    {
      ...settings,
      ...(topP !== undefined && { topP }),
      grading: 'text',
      tau: settings.tau ?? signalOf(settings).guessedTau,
    },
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

/** These outlast a change of model, unless the old or the new one has a default of its own for them. */
const ADVISED = ['temperature', 'topP', 'maxTokens', 'alpha'] as const;

// Another model has other layers, reads options differently, and needs its own τ.
useModel.subscribe(({ info }) => {
  const before = useSettingsFit.getState().model;
  if (!info || (before && settingsOwner(info) === settingsOwner(before))) return;
  const plain = defaultSettings(SMALL_MODEL);
  const owned = [info, before ?? info].map((model) => defaultSettings(model, {}, 'on'));
  const advised = ADVISED.filter((name) => owned.some((own) => own[name] !== plain[name]));
  const defaults = defaultsOf(info);
  const { options, layer, protocol, thinking } = defaults;
  const { signal, positions } = useSettings.getState();
  useSettingsFit.setState({ model: info });
  changeSettings({
    ...Object.fromEntries(advised.map((name) => [name, defaults[name]])),
    ...{ options, layer, protocol, thinking, signal },
    ...(thinking !== 'on' && positions === 'thinking' && { positions: plain.positions }),
  });
});
