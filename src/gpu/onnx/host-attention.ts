/// <reference lib="es2024.arraybuffer" />
import type { ModelConfig } from '../../models/architectures/config.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import type { Feeds } from '../runtimes/session.ts';
import type { Pass, KvCache } from '../transformer.ts';
import { type Attention, cacheInputs, cacheName, rotaryInputs, rotaryTables } from './attention.ts';
import type { Graph, Value } from './graph.ts';

/**
 * Floats whose memory `release` gives back to the system at once. An ordinary array's waits for the garbage collector,
 * and then stays with malloc, so that a long job would hold several times its budget.
 */
function releasableFloats(count: number): Float32Array<ArrayBuffer> {
  return new Float32Array(new ArrayBuffer(4 * count, { maxByteLength: 4 * count }), 0, count);
}

function release({ buffer }: Float32Array<ArrayBuffer>): void {
  if (buffer.resizable) buffer.resize(0);
}

/** A KV cache in ordinary memory: for each layer, keys and values of [rows, kvHeads, capacity, headSize]. */
class HostKvCache implements KvCache {
  readonly tensors: Float32Array<ArrayBuffer>[];

  constructor(
    private readonly config: ModelConfig,
    readonly rows: number,
    readonly capacity: number,
  ) {
    this.tensors = Array.from({ length: 2 * config.layers }, () => releasableFloats(this.offset(rows, 0, 0)));
  }

  offset(row: number, head: number, position: number): number {
    const { kvHeads, headSize } = this.config;
    return ((row * kvHeads + head) * this.capacity + position) * headSize;
  }

  copyRow(row: number, source: HostKvCache, sourceRow: number, length: number): void {
    this.tensors.forEach((tensor, index) => {
      for (let head = 0; head < this.config.kvHeads; head++) {
        const from = source.tensors[index]!.subarray(
          source.offset(sourceRow, head, 0),
          source.offset(sourceRow, head, length),
        );
        tensor.set(from, this.offset(row, head, 0));
      }
    });
  }

  /** Stores one token's [kvHeads, tensors, headSize], which begins at `from` in `entries`. */
  write(row: number, position: number, entries: Float32Array, from: number): void {
    const { kvHeads, headSize } = this.config;
    for (let head = 0; head < kvHeads; head++) {
      const to = this.offset(row, head, position);
      for (const tensor of this.tensors) {
        for (let i = 0; i < headSize; i++) tensor[to + i] = entries[from++]!;
      }
    }
  }

  free(): void {
    this.tensors.splice(0).forEach(release);
  }
}

const MASKED = -1e30;
/** A layer holds several tensors of scores at once, and the runtime keeps the memory of its largest run. */
const USUAL_CHUNK = { tokens: 64, scoreBytes: 32 << 20 };

/**
 * Attention over a cache that the host holds. The graph only reads it, and returns the new keys and values:
 * the fused operator would return all of it, and the Node binding copies every output.
 *
 * Every token is a row of its own, which attends to itself and then to earlier positions in order. So a
 * token's sums are the same in a chunk and in a step, alone and in a batch. That matters because 8-bit
 * activations turn a difference in the last bit into one of about 0.02 nats.
 */
export function hostAttention(
  graph: Graph,
  config: ModelConfig,
  { Tensor, cacheBufferLimit = Infinity, hostChunk = USUAL_CHUNK }: Runtime,
): Attention {
  const { heads, kvHeads, headSize } = config;
  const isChunk = graph.input('isChunk', 'bool', []);
  const tableRows = graph.input('tableRows', 'int64', ['tokens', 1]);
  const slots = graph.input('slots', 'int64', ['tokens', kvHeads, 1, 3]);
  const mask = graph.input('mask', 'float32', ['tokens', 1, 1, 'columns']);
  const selfAndPast = graph.input('selfAndPast', 'int64', [2]);
  const tables = rotaryInputs(graph, config);
  const entries: Value[] = [];
  let allEntries: Value;

  const scores = (scope: Graph, queries: Value, keys: Value): Value =>
    scope.op('com.microsoft.FusedMatMul', [queries, keys], { transB: 1, alpha: { float: headSize ** -0.5 } });

  function attend(qkv: Value, layer: number, rope: boolean): Value {
    const [pastKeys, pastValues] = cacheInputs(graph, config, layer);
    const byHead = graph.reshape(qkv, 0, heads + 2 * kvHeads, 1, headSize);
    const [qk, value] = graph.split(byHead, 1, [heads + kvHeads, kvHeads]);
    const rotated = rope ? graph.op('com.microsoft.RotaryEmbedding', [qk, tableRows, ...tables]) : qk;
    const [q, key] = graph.split(rotated, 1, [heads, kvHeads]);
    const queries = graph.reshape(q, 0, kvHeads, heads / kvHeads, headSize);
    entries.push(key, value);

    const over = (scope: Graph, keys: Value, values: Value): Value => {
      const all = scope.op('Concat', [scores(scope, queries, key), scores(scope, queries, keys)], {
        axis: 3,
      });
      const weights = scope.op('Softmax', [scope.op('Add', [all, mask])], { axis: 3 });
      const [self, past] = scope.opWithOutputs('Split', [weights, selfAndPast], [true, true], { axis: 3 });
      return scope.op('Add', [scope.op('MatMul', [past, values]), scope.op('Mul', [self, value])]);
    };
    const mixed = graph.branch(
      isChunk,
      (scope) =>
        over(
          scope,
          scope.op('ScatterND', [pastKeys, slots, key]),
          scope.op('ScatterND', [pastValues, slots, value]),
        ),
      (scope) => over(scope, pastKeys, pastValues),
    );
    return graph.reshape(mixed, 0, heads * headSize);
  }

  function feedsOf({ kind, tokens }: Pass, cache: HostKvCache): Feeds {
    const count = tokens.length;
    const rows = kind === 'chunk' ? 1 : count;
    const columns = 1 + cache.capacity;
    const visible = new Float32Array(count * columns).fill(MASKED);
    const slotIndices = new BigInt64Array(count * kvHeads * 3);
    tokens.forEach(({ position }, token) => {
      visible.fill(0, token * columns, token * columns + 1 + position);
      for (let head = 0; head < kvHeads; head++) {
        slotIndices.set([BigInt(head), BigInt(position)], (token * kvHeads + head) * 3 + 1);
      }
    });
    const feeds: Feeds = {
      [isChunk]: new Tensor('bool', [kind === 'chunk'], []),
      [tableRows]: new Tensor('int64', [...tokens.keys()], [count, 1]),
      [slots]: new Tensor(slotIndices, [count, kvHeads, 1, 3]),
      [mask]: new Tensor(visible, [count, 1, 1, columns]),
      [selfAndPast]: new Tensor('int64', [1, cache.capacity], [2]),
    };
    const positions = tokens.map(({ position }) => position);
    rotaryTables(config, positions).forEach((table, index) => {
      feeds[tables[index]!] = new Tensor(table, [count, headSize / 2]);
    });
    cache.tensors.forEach((tensor, index) => {
      const used = tensor.subarray(0, cache.offset(rows, 0, 0));
      feeds[cacheName(index)] = new Tensor(used, [rows, kvHeads, cache.capacity, headSize]);
    });
    return feeds;
  }

  return {
    maxChunk: hostChunk.tokens,
    maxScores: Math.min(hostChunk.scoreBytes, cacheBufferLimit) / (4 * heads),
    // Every slot of a KV cache is read, so it is kept tight.
    capacityStep: 32,
    allocate: (rows, capacity) => new HostKvCache(config, rows, capacity),
    attend,
    finish() {
      allEntries = graph.output(graph.op('Concat', entries, { axis: 2 }));
    },
    bind(pass) {
      const cache = pass.cache as HostKvCache;
      const perToken = kvHeads * entries.length * headSize;
      return {
        feeds: feedsOf(pass, cache),
        fetch: [allEntries],
        after(fetched) {
          pass.tokens.forEach(({ position }, token) => {
            cache.write(pass.kind === 'chunk' ? 0 : token, position, fetched[allEntries]!, token * perToken);
          });
        },
      };
    },
  };
}
