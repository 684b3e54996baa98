import { modelNeeds } from '../../gpu/load.ts';
import { probeAdapter } from '../../gpu/runtimes/adapter.ts';
import { openAdapter } from '../../models/adapter.ts';
import { openCheckpoint } from '../../models/checkpoint.ts';
import { prebuiltOf } from '../../models/model-id.ts';
import type { Needs } from '../../models/needs.ts';
import type { JobContext } from '../job.ts';
import { type ModelChoice, openChosen } from '../model-files.ts';

/** What loading this model would take, and the model that its adapter says it was trained on. */
export async function size(
  choice: ModelChoice,
  watch: JobContext,
): Promise<Needs & { adapterBase?: string }> {
  const files = await openChosen(choice, watch, false);
  if (prebuiltOf(choice.id)) {
    const [{ webLlmNeeds }, library] = await Promise.all([
      import('../../gpu/webllm/load.ts'),
      import('@mlc-ai/web-llm'),
    ]);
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
