import type { Engine } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { loadEngine } from '../../gpu/load.ts';
import { probeAdapter } from '../../gpu/runtimes/adapter.ts';
import { openBrowserRuntime } from '../../gpu/runtimes/browser.ts';
import type { WeightChoice } from '../../gpu/weights/prepare.ts';
import { prebuiltOf } from '../../models/model-id.ts';
import { calibrationStore, SHIPPED_CALIBRATIONS } from '../../utd/calibration-store.ts';
import { holdModel } from '../host.ts';
import type { JobContext } from '../job.ts';
import { type ModelChoice, openChosen } from '../model-files.ts';
import { fetchPublicText } from '../public-file.ts';

async function engineFor(
  { id, backend }: ModelChoice,
  files: WeightChoice,
  watch: JobContext,
): Promise<Engine> {
  if (!prebuiltOf(id)) {
    return loadEngine(
      { ...files, runtime: await openBrowserRuntime(backend === 'auto' ? undefined : backend) },
      watch,
    );
  }
  if (files.adapter)
    throw new UserError('bad-input', 'WebLLM takes no adapter. Remove it, or choose another model.');
  const [{ loadWebLlm }, library] = await Promise.all([
    import('../../gpu/webllm/load.ts'),
    import('@mlc-ai/web-llm'),
  ]);
  return loadWebLlm(library, files.repository, await probeAdapter(), watch);
}

export async function load(
  choice: ModelChoice & { site: string },
  watch: JobContext,
): Promise<{ info: ModelInfo; notes: string[] }> {
  const files = await openChosen(choice, watch, true);
  const engine = await engineFor(choice, files, watch);
  holdModel(
    engine,
    calibrationStore(files.store, () => fetchPublicText(SHIPPED_CALIBRATIONS, choice.site)),
  );
  return { info: engine.info, notes: engine.notes ?? [] };
}
