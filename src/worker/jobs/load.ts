import type { ModelInfo } from '../../core/model-info.ts';
import { calibrationShelf, SHIPPED_CALIBRATIONS } from '../../experiments/calibration-shelf.ts';
import { openBrowserRuntime } from '../../gpu/backends/browser.ts';
import { loadEngine } from '../../gpu/load.ts';
import type { JobContext } from '../job.ts';
import type { ModelChoice } from '../model-choice.ts';
import { openHubFiles } from '../model-files.ts';
import { fetchPublicText } from '../public-file.ts';
import { openLab } from '../session.ts';

export async function load(
  { id, weights, backend, site }: ModelChoice & { site: string },
  watch: JobContext,
): Promise<ModelInfo> {
  const [files, runtime] = await Promise.all([
    openHubFiles(id, watch.signal),
    openBrowserRuntime(backend === 'auto' ? undefined : backend),
  ]);
  const engine = await loadEngine({ ...files, weights, runtime }, watch);
  openLab({
    engine,
    calibrations: calibrationShelf(files.store, () => fetchPublicText(SHIPPED_CALIBRATIONS, site)),
  });
  return engine.info;
}
