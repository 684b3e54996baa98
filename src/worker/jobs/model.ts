import type * as WebLlm from '@mlc-ai/web-llm';
import type { Engine } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import { loadEngine, modelNeeds } from '../../gpu/load.ts';
import { probeAdapter } from '../../gpu/runtimes/adapter.ts';
import { openBrowserRuntime } from '../../gpu/runtimes/browser.ts';
import type * as Loader from '../../gpu/webllm/load.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { openAdapter } from '../../models/adapter.ts';
import { openCheckpoint } from '../../models/checkpoint.ts';
import { prebuiltOf } from '../../models/model-id.ts';
import type { Needs } from '../../models/needs.ts';
import { calibrationStore, SHIPPED_CALIBRATIONS } from '../../utd/calibration-store.ts';
import { holdModel } from '../host.ts';
import type { JobContext } from '../job.ts';
import { type ModelChoice, openChosen } from '../model-files.ts';
import { fetchPublicText } from '../public-file.ts';
import { checkServed, openServed } from '../served-model.ts';

const importWebLlm = (): Promise<[typeof Loader, typeof WebLlm]> =>
  Promise.all([import('../../gpu/webllm/load.ts'), import('@mlc-ai/web-llm')]);

/** What loading this model would take, and the model that its adapter says it was trained on. */
export async function size(
  choice: ModelChoice,
  watch: JobContext,
): Promise<Needs & { adapterBase?: string }> {
  if (choice.isServed) {
    await checkServed(choice.id);
    return { download: 0, prepared: 0, storage: 0, parameters: 0 };
  }
  const files = await openChosen(choice, watch, false);
  if (prebuiltOf(choice.id)) {
    const [{ webLlmNeeds }, library] = await importWebLlm();
    return webLlmNeeds(library, files.repository, await probeAdapter());
  }
  if (choice.files) {
    // A local GGUF file's header costs nothing to read, and a load would first hash the whole file.
    const checkpoint = await openCheckpoint(files.repository);
    if (!checkpoint.config) await checkpoint.describe();
  }
  return {
    ...(await modelNeeds(files)),
    adapterBase: files.adapter && (await openAdapter(files.adapter)).baseName,
  };
}

type LoadRequest = ModelChoice & Pick<ModelInfo, 'defaults'> & { site: string };

async function engineFor(choice: LoadRequest, watch: JobContext): Promise<Engine> {
  const { id, backend, defaults } = choice;
  if (choice.isServed) return openServed(id, watch);
  const files = await openChosen(choice, watch, true);
  if (!prebuiltOf(id)) {
    return loadEngine(
      { ...files, defaults, runtime: await openBrowserRuntime(backend === 'auto' ? undefined : backend) },
      watch,
    );
  }
  if (files.adapter)
    throw new UserError('bad-input', 'WebLLM takes no adapter. Remove it, or choose another model.');
  const [{ loadWebLlm }, library] = await importWebLlm();
  return loadWebLlm(library, files.repository, await probeAdapter(), watch);
}

export async function load(
  choice: LoadRequest,
  watch: JobContext,
): Promise<{ info: ModelInfo; notes: string[] }> {
  const engine = await engineFor(choice, watch);
  holdModel(
    engine,
    calibrationStore(await opfsStore(), () => fetchPublicText(SHIPPED_CALIBRATIONS, choice.site)),
  );
  return { info: engine.info, notes: engine.notes ?? [] };
}
