import type { Settings } from '../../core/settings.ts';
import { calibrate as calibrateLab, findTau } from '../../utd/calibration.ts';
import type { Calibration } from '../../utd/calibration-store.ts';
import { currentLab } from '../host.ts';
import type { JobContext } from '../job.ts';

/** The user's own or the shipped calibration of the loaded model under these settings. */
export async function findCalibration(settings: Settings): Promise<Calibration | undefined> {
  return (await findTau(currentLab(), settings))?.calibration;
}

export async function calibrate(settings: Settings, watch: JobContext): Promise<Calibration> {
  return (await calibrateLab(currentLab(), settings, watch)).calibration;
}
