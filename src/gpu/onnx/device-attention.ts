import { range } from 'd3-array';
import type { ModelConfig } from '../../models/architectures/config.ts';
import type { Gpu, Runtime } from '../runtimes/runtime.ts';
import type { Feeds } from '../runtimes/session.ts';
import type { KvCache } from '../transformer.ts';
import { type Attention, cacheInputs, cacheName, rotaryInputs, rotaryTables } from './attention.ts';
import { type DeviceBuffers, storageBuffer } from './device-buffers.ts';
import type { Graph, Value } from './graph.ts';

/** A KV cache on the GPU, laid out like a `HostKvCache`. */
class DeviceKvCache implements KvCache {
  readonly buffers: GPUBuffer[];

  constructor(
    private readonly device: GPUDevice,
    private readonly config: ModelConfig,
    readonly rows: number,
    readonly capacity: number,
  ) {
    this.buffers = Array.from({ length: 2 * config.layers }, () =>
      storageBuffer(device, this.byteOffset(rows, 0)),
    );
  }

  copyRow(row: number, source: DeviceKvCache, sourceRow: number, length: number): void {
    if (length === 0) return;
    if (source === this) {
      // WebGPU can't copy within one buffer.
      const between = new DeviceKvCache(this.device, this.config, 1, length);
      between.copyRow(0, source, sourceRow, length);
      this.copyRow(row, between, 0, length);
      between.free();
      return;
    }
    const encoder = this.device.createCommandEncoder();
    const bytes = 4 * length * this.config.headSize;
    this.buffers.forEach((buffer, index) => {
      for (let head = 0; head < this.config.kvHeads; head++) {
        const from = source.byteOffset(sourceRow, head);
        encoder.copyBufferToBuffer(source.buffers[index]!, from, buffer, this.byteOffset(row, head), bytes);
      }
    });
    this.device.queue.submit([encoder.finish()]);
  }

  free(): void {
    for (const buffer of this.buffers) buffer.destroy();
  }

  private byteOffset(row: number, head: number): number {
    return 4 * (row * this.config.kvHeads + head) * this.capacity * this.config.headSize;
  }
}

/** Attention by the fused operator, with each buffer as both past and present, so that a step copies no cache. */
export function deviceAttention(
  graph: Graph,
  config: ModelConfig,
  { Tensor, cacheBufferLimit = Infinity }: Runtime,
  gpu: Gpu,
  buffers: DeviceBuffers,
): Attention {
  const { heads, kvHeads, headSize } = config;
  const rowsByTokens = graph.input('rowsByTokens', 'int64', [3]);
  // The operator takes positions from here, and ignores its own input for them.
  const lastPositions = graph.input('lastPositions', 'int32', ['rows']);
  const longest = graph.input('longest', 'int32', [1]);
  const tables = rotaryInputs(graph, config);
  const presents: Value[] = [];
  const tableFeeds: Feeds = {};
  let tableRows = 0;

  /** The operator looks positions up itself, so the tables cover a whole cache, and double when one outgrows them. */
  function tablesFor(capacity: number): Feeds {
    if (capacity <= tableRows) return tableFeeds;
    tableRows = 2 ** Math.ceil(Math.log2(capacity));
    rotaryTables(config, range(tableRows)).forEach((table, index) => {
      tableFeeds[tables[index]!] = buffers.upload(tables[index]!, table, [tableRows, headSize / 2]);
    });
    return tableFeeds;
  }

  return {
    maxChunk: gpu.fusedChunk,
    maxScores: cacheBufferLimit / (4 * heads),
    capacityStep: 128,
    allocate: (rows, capacity) => new DeviceKvCache(gpu.device, config, rows, capacity),
    attend(qkv, layer, rope) {
      const [mixed, keys, values] = graph.opWithOutputs(
        'com.microsoft.GroupQueryAttention',
        [
          graph.op('Reshape', [qkv, rowsByTokens]),
          '',
          '',
          ...cacheInputs(graph, config, layer),
          lastPositions,
          longest,
          ...(rope ? tables : []),
        ],
        [true, true, true],
        { num_heads: heads, kv_num_heads: kvHeads, do_rotary: Number(rope) },
      );
      presents.push(graph.output(keys), graph.output(values));
      return graph.reshape(mixed, -1, heads * headSize);
    },
    bind({ kind, tokens, cache }) {
      const last = (kind === 'chunk' ? tokens.slice(-1) : tokens).map(({ position }) => position);
      const rows = last.length;
      // For a step any bound will do, and one that stays the same lets it be replayed.
      const bound = kind === 'step' ? cache.capacity : last[0]! + 1;
      const feeds: Feeds = {
        ...tablesFor(cache.capacity),
        [rowsByTokens]: new Tensor('int64', [rows, tokens.length / rows, -1], [3]),
        [lastPositions]: buffers.upload(lastPositions, Int32Array.from(last), [rows]),
        [longest]: new Tensor('int32', [bound], [1]),
      };
      const into: Feeds = {};
      (cache as DeviceKvCache).buffers.forEach((buffer, index) => {
        const dims = [rows, kvHeads, cache.capacity, headSize];
        into[presents[index]!] = feeds[cacheName(index)] = Tensor.fromGpuBuffer(buffer, {
          dataType: 'float32',
          dims,
        });
      });
      return { feeds, into, fetch: [] };
    },
  };
}
