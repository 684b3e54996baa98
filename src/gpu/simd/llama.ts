import type { Watch } from '../../core/progress.ts';
import { cacheBytesPerToken, type LlamaConfig } from '../../models/llama-config.ts';
import { embeddingName } from '../onnx/weights.ts';
import type { Transformer } from '../transformer.ts';
import type { Prepared } from '../weights/prepare.ts';
import { loadTable } from '../weights/table.ts';
import { llamaForward, llamaKernels, MAX_TOKENS } from './forward.ts';
import { matrixLoader } from './load-matrices.ts';
import { Machine, type Threads } from './machine.ts';
import { PAGE_TOKENS, PagedSlab, Pages } from './pages.ts';

/**
 * A Llama on the project's own WebAssembly kernels. ONNX Runtime's wasm build has none for quantized
 * matrices: it unpacks each on every call, or needs four times the memory and bandwidth for floats.
 */
export async function openSimdLlama(
  config: LlamaConfig,
  prepared: Prepared,
  threads: Threads,
  watch?: Watch,
  bare = false,
): Promise<Transformer> {
  const loader = matrixLoader(
    prepared,
    Object.keys(prepared.manifest.matrices).filter((name) => name !== 'embedding'),
  );
  const kernels = llamaKernels(config);
  const machine = await Machine.open([...loader.kernels, ...Object.values(kernels)], threads);
  try {
    const matrices = await loader.load(machine, watch);
    const embed = await loadTable(prepared, embeddingName(config));
    const forward = llamaForward(config, { machine, kernels, matrices, embed }, bare);
    const pages = new Pages(machine, config);
    return {
      bytesPerToken: cacheBytesPerToken(config),
      maxChunk: MAX_TOKENS,
      maxRows: MAX_TOKENS,
      capacityStep: PAGE_TOKENS,
      allocate: (rows, capacity) => new PagedSlab(pages, rows, capacity),
      forward: async (pass) => forward(pass),
      dispose: async () => machine.close(),
    };
  } catch (error) {
    machine.close();
    throw error;
  }
}
