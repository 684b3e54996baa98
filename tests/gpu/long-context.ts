/** Compares a backend with what scripts/fixtures/long_context.py recorded. */
import type { Chat } from '../../src/core/chat.ts';
import type { ModelInfo } from '../../src/core/model-info.ts';
import { prepareInMemory } from '../../src/gpu/check/probes.ts';
import { openTransformer } from '../../src/gpu/open-transformer.ts';
import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import { createEngine } from '../../src/gpu/schedule/engine.ts';
import { decoderWeights } from '../../src/gpu/weights/decoder.ts';
import type { Repository } from '../../src/io/repository.ts';
import { readText } from '../../src/io/source.ts';
import { parseConfig } from '../../src/models/architectures/table.ts';
import { findSafetensors } from '../../src/models/tensors.ts';
import reference from '../fixtures/tiny-llama-long.json' with { type: 'json' };

const IDS = Array.from({ length: reference.length }, (_, i) => 3 + ((i * i * 7 + i) % 293));
export const LATE_LOGPS = reference.logps;

/** The log-probabilities of the last tokens: half of them from a chunk, and the others from steps. */
export async function lateLogps(runtime: Runtime, tinyLlama: Repository) {
  const [file] = await tinyLlama.open(['config.json']);
  const json = { ...JSON.parse(await readText(file)), ...reference.config };
  const config = parseConfig({ owner: 'tiny', what: 'config.json', json });
  const tensors = await (await findSafetensors(tinyLlama)).open();
  // The layers that are left out must not be found.
  const prepared = await prepareInMemory('f32', { ...tensors, has: () => false }, (kept) =>
    decoderWeights({ config }, 'f32', kept),
  );
  const info = { ...config, name: 'tiny', backend: runtime.backend } as unknown as ModelInfo;
  const transformer = await openTransformer(config, prepared, runtime);
  const engine = createEngine(info, { stopIds: [] } as unknown as Chat, transformer, runtime.cacheBudget);
  try {
    const [first, middle] = [IDS.length - LATE_LOGPS.length, IDS.length - LATE_LOGPS.length / 2];
    const [logps] = await engine.score({ ids: IDS.slice(0, first) }, [IDS.slice(first, middle)]);
    for (let at = middle; at < IDS.length; at++)
      logps.push(...(await engine.score({ ids: IDS.slice(0, at) }, [[IDS[at]]]))[0]);
    return logps;
  } finally {
    await engine.dispose();
  }
}
