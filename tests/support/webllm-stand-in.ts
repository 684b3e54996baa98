/** Behaves as the source of WebLLM 0.2.86 does. tsconfig.json includes this file, to hold it to WebLLM's types. */
import { type LogitProcessor, type MLCEngineConfig, prebuiltAppConfig } from '@mlc-ai/web-llm';
import type { WebLlmLibrary } from '../../src/gpu/webllm/load.ts';
import type { WebLlm } from '../../src/gpu/webllm/transformer.ts';

export function standInLibrary(
  logitsAfter: (ids: number[]) => Promise<Float32Array>,
): WebLlmLibrary & { fed: number[][]; engines: WebLlm[] } {
  const fed: number[][] = [];
  const engines: WebLlm[] = [];
  class MLCEngine implements WebLlm {
    private cache: number[] | undefined;
    private processor: LogitProcessor | undefined;

    constructor(private readonly config: MLCEngineConfig) {
      engines.push(this);
    }

    async reload(modelId: string | string[]): Promise<void> {
      this.processor = this.config.logitProcessorRegistry?.get(String(modelId));
      this.config.initProgressCallback?.({ progress: 1, timeElapsed: 0, text: '' });
      this.cache = [];
    }

    async forwardTokensAndSample(inputIds: number[], isPrefill: boolean): Promise<number> {
      if (!this.cache) throw Object.assign(new Error('No model is loaded'), { name: 'ModelNotLoadedError' });
      if (inputIds.length === 0 || (!isPrefill && inputIds.length > 1))
        throw new Error('A decode takes one id');
      fed.push(inputIds);
      this.cache.push(...inputIds);
      const logits = await logitsAfter(this.cache);
      this.processor?.processLogits(logits);
      // What it does with the logits and the token afterwards must not matter.
      logits.fill(0);
      return 1;
    }

    async resetChat(): Promise<void> {
      this.cache &&= [];
      this.processor?.resetState();
    }

    async unload(): Promise<void> {
      this.cache = undefined;
    }
  }
  return { MLCEngine, prebuiltAppConfig, hasModelInCache: async () => false, fed, engines };
}
