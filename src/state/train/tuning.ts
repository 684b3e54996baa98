/** The settings that the companion's command is written for, and the log that it wrote. */
import { create } from 'zustand';
import { readTrainingLog, type TrainingHistory } from '../../training/log.ts';
import { DEFAULT_SFT_PRESET, type SftPreset, type SftSettings } from '../../training/settings.ts';
import { blobSource } from '../../io/source.ts';

interface TuningState {
  preset: SftPreset;
  /** The settings that the user has set; the rest follow the preset. */
  given: Partial<SftSettings>;
  history?: TrainingHistory;
}

export const useTuning = create<TuningState>(() => ({ preset: DEFAULT_SFT_PRESET, given: {} }));

export function choosePreset(preset: SftPreset): void {
  useTuning.setState(({ given: { target, full } }) => ({ preset, given: { target, full } }));
}

export function changeTuning(change: Partial<SftSettings>): void {
  // An answer alone has no draft to cut.
  const implied = change.target === 'answer' && { cutDrafts: undefined };
  useTuning.setState(({ given }) => ({ given: { ...given, ...change, ...implied } }));
}

/** Throws if it fails. */
export async function openTrainingLog(file: File): Promise<void> {
  useTuning.setState({ history: await readTrainingLog(blobSource(file.name, file)) });
}
