import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Gpu, Runtime } from '../runtimes/runtime.ts';
import type { Feeds } from '../runtimes/session.ts';
import type { Graph, Value } from './graph.ts';
import { type Attention, cacheInputs, cacheName, rotaryTables } from './attention.ts';
import type { DeviceBuffers } from './device-buffers.ts';
import { DeviceSlab } from './device-slab.ts';

/** The fused operator, with each buffer as both past and present, so that a step copies no cache. */
export function deviceAttention(
  graph: Graph,
  config: LlamaConfig,
  { Tensor }: Runtime,
  gpu: Gpu,
  buffers: DeviceBuffers,
): Attention {
  const { heads, kvHeads, headSize } = config;
  const rowsByTokens = graph.input('rowsByTokens', 'int64', [3]);
  // The operator takes positions from here, and ignores its own input for them.
  const lastPositions = graph.input('lastPositions', 'int32', ['rows']);
  const longest = graph.input('longest', 'int32', [1]);
  const tables = rotaryTables(graph, config);
  const presents: Value[] = [];

  return {
    maxChunk: gpu.fusedChunk,
    capacityStep: 128,
    allocate: (rows, capacity) => new DeviceSlab(gpu.device, config, rows, capacity),
    attend(qkv, layer) {
      const [mixed, keys, values] = graph.opWithOutputs(
        'com.microsoft.GroupQueryAttention',
        [
          graph.op('Reshape', [qkv, rowsByTokens]),
          '',
          '',
          ...cacheInputs(graph, config, layer),
          lastPositions,
          longest,
          ...tables,
        ],
        [true, true, true],
        { num_heads: heads, kv_num_heads: kvHeads, do_rotary: 1 },
      );
      presents.push(graph.output(keys), graph.output(values));
      return graph.reshape(mixed, -1, heads * headSize);
    },
    bind({ kind, tokens, slab }) {
      const last = (kind === 'chunk' ? tokens.slice(-1) : tokens).map(({ position }) => position);
      const rows = last.length;
      // For a step any bound will do, and one that stays the same lets it be replayed.
      const bound = kind === 'step' ? Math.min(slab.capacity, config.contextLength) : last[0]! + 1;
      const feeds: Feeds = {
        [rowsByTokens]: new Tensor('int64', [rows, tokens.length / rows, -1], [3]),
        [lastPositions]: buffers.upload(lastPositions, Int32Array.from(last), [rows]),
        [longest]: new Tensor('int32', [bound], [1]),
      };
      const into: Feeds = {};
      (slab as DeviceSlab).buffers.forEach((buffer, index) => {
        const dims = [rows, kvHeads, slab.capacity, headSize];
        into[presents[index]!] = feeds[cacheName(index)] = Tensor.fromGpuBuffer(buffer, {
          dataType: 'float32',
          dims,
        });
      });
      return { feeds, into, fetch: [] };
    },
  };
}
