/** A wasm memory ends at 4 GiB, so a large model's layers are spread over several machines, each with their part of the cache. */
import { max, range, sum } from 'd3-array';
import { chunk } from 'es-toolkit/array';
import type { Watch } from '../../core/progress.ts';
import { isVector, modelWeights } from '../../models/architectures/table.ts';
import { type Manifest, storedBytes } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import { attentionKernels, PagedAttention } from './attention.ts';
import type { Kernel } from './kernel.ts';
import { type CacheShape, tokenBytes } from './kv-cache.ts';
import { Machine, type Threads } from './machine.ts';
import { type Loaded, matrixLoader } from './matrices.ts';
import { blockKernels, MAX_TOKENS, type Program, traceKernels } from './trace.ts';

/** The rest of a memory is for activations. */
const STAGE_BYTES = 4e9;

/** Consecutive layers in one machine. The last stage also has the head. */
export interface Stage extends Program {
  machine: Machine;
  attention: PagedAttention;
  weights: Map<string, Loaded[]>;
}

const namesOf = ({ matrices }: Manifest, layers: number[]): string[] =>
  Object.keys(matrices).filter((name) => layers.includes(parseInt(name)));

/** The layers of each stage: as few stages as leave room for `cacheBytes` of cache. */
function splitLayers({ layers }: CacheShape, manifest: Manifest, cacheBytes: number): number[][] {
  const layerBytes = max(range(layers), (layer) => storedBytes(manifest, namesOf(manifest, [layer])))!;
  const room = STAGE_BYTES - storedBytes(manifest, ['head']);
  const stages = Math.ceil(layers / Math.max(1, Math.floor(room / (layerBytes + cacheBytes / layers))));
  return chunk(range(layers), Math.ceil(layers / stages));
}

/** The cache has room for the model's whole context, or else for `mostCacheBytes`. */
export async function openStages(
  config: CacheShape,
  prepared: Prepared,
  options: { threads: Threads; mostCacheBytes: number; headKernel: Kernel },
  watch: Watch = {},
): Promise<Stage[]> {
  const { manifest } = prepared;
  const cacheBytes = Math.min(config.contextLength * tokenBytes(config), options.mostCacheBytes);
  const split = splitLayers(config, manifest, cacheBytes);
  const names = split.map((layers) => namesOf(manifest, layers));
  names.at(-1)!.push(...Object.keys(manifest.matrices).filter((name) => /^(norm|head)/.test(name)));
  const vectors = new Set(
    [...modelWeights(config)].flatMap(([name, tensors]) => (isVector(tensors) ? name : [])),
  );
  const [ofBlock, ofAttention] = [blockKernels(config), attentionKernels(config)];
  const kernels = [...Object.values({ ...ofBlock, ...ofAttention }), options.headKernel];

  const total = sum(names, (each) => storedBytes(manifest, each));
  let done = 0;
  function onLoaded(bytes: number): void {
    watch.signal?.throwIfAborted();
    watch.onProgress?.({ label: 'Loading weights', unit: 'bytes', done: (done += bytes), total });
  }
  const [machines, stages]: [Machine[], Stage[]] = [[], []];
  try {
    for (const [stage, layers] of split.entries()) {
      const loader = matrixLoader(prepared, names[stage]!, vectors);
      const machine = await Machine.open([...loader.kernels, ...kernels], options.threads);
      machines.push(machine);
      const weights = await loader.load(machine, onLoaded);
      const attention = new PagedAttention(machine, config, ofAttention, MAX_TOKENS, {
        stage,
        firstLayer: layers[0]!,
      });
      stages.push({
        machine,
        attention,
        weights,
        ...traceKernels(config, layers, machine, ofBlock, weights, attention),
      });
    }
    return stages;
  } catch (error) {
    for (const machine of machines) machine.close();
    throw error;
  }
}
