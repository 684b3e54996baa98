import type { ByteSource } from '../../io/source.ts';
import { bytesOf } from '../../models/packing.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { loadPart, offsetsOffset, type Part, rowBytes, scalesOffset } from '../weights/manifest.ts';
import type { Prepared } from '../weights/prepare.ts';
import { Graph, type Value } from './graph.ts';

/** Kernels take rows in tiles, and have a slower path for a remainder. */
const TILE_ROWS = 16;

const floatBytes = ({ rows, columns }: Part): number => 4 * rows * columns;

/** A graph that points into prepared weights, with the operators that suit a runtime. */
export class WeightedGraph extends Graph {
  /** The files that the graph names. */
  readonly files = new Set<ByteSource>();
  /** The wasm build unpacks a quantized matrix on every call, so it gets floats where they fit. */
  private readonly expands: boolean;

  constructor(
    private readonly prepared: Prepared,
    private readonly runtime: Runtime,
  ) {
    super();
    const parts = Object.values(prepared.manifest.matrices).flat();
    this.expands =
      parts.some(({ packing }) => packing) &&
      parts.reduce((sum, part) => sum + floatBytes(part), 0) <= runtime.expandLimit;
  }

  /** An f32 matrix of one row. */
  vector(name: string): Value {
    const part = this.prepared.manifest.matrices[name]![0]!;
    return this.external('float32', [part.columns], this.use(this.prepared.shards[part.shard]!), part.offset);
  }

  /** x · Wᵀ for x of [tokens, columns]. No operator here shares a scale between tokens. */
  linear(x: Value, name: string): Value {
    const products = this.prepared.manifest.matrices[name]!.flatMap((stored) => {
      const [part, file] =
        this.expands && stored.packing
          ? this.expanded(stored)
          : [stored, this.prepared.shards[stored.shard]!];
      const tileBytes = TILE_ROWS * rowBytes(part.columns, part.packing).values;
      const step = TILE_ROWS * Math.max(1, Math.floor(this.runtime.bindingLimit / tileBytes));
      const pieces: Value[] = [];
      for (let start = 0; start < part.rows; start += step) {
        pieces.push(this.product(x, part, this.use(file), start, Math.min(step, part.rows - start)));
      }
      return pieces;
    });
    const product = products.length === 1 ? products[0]! : this.op('Concat', products, { axis: 1 });
    if (!this.prepared.manifest.matrices[`${name}.branchIn`]) return product;
    return this.op('Add', [product, this.linear(this.linear(x, `${name}.branchIn`), `${name}.branchOut`)]);
  }

  /**
   * From r + u to silu(gate) × up of its RMS norm, and that sum, in an operator that only WebGPU has. It takes 4
   * dispatches, and 1 for a single token at 4 bits. Undefined unless the gate and up rows have one plain packing.
   */
  fusedGate(r: Value, u: Value, norm: string, epsilon: number, name: string): [Value, Value] | undefined {
    const { matrices } = this.prepared.manifest;
    const [part, ...others] = matrices[name]! as [Part, ...Part[]];
    const { columns, packing } = part;
    const rows = part.rows / 2;
    if (!this.runtime.gpu?.fusedChunk || others.length > 0 || matrices[`${name}.branchIn`]) return undefined;
    if (!packing || packing.offsets || packing.block !== 32) return undefined;
    if (rows * rowBytes(columns, packing).values > this.runtime.bindingLimit) return undefined;
    const file = this.use(this.prepared.shards[part.shard]!);
    const [gate, up] = [0, rows].map((start) => this.codesAndScales(part, file, start, rows));
    return [
      ...this.opWithOutputs(
        'com.microsoft.MatMulNBitsMlp',
        [r, u, this.vector(norm), ...gate!, '', ...up!],
        [true, true],
        {
          K: columns,
          N: rows,
          bits: packing.bits,
          block_size: packing.block,
          activation: 'silu',
          epsilon: { float: epsilon },
        },
      ),
    ];
  }

  private codesAndScales(part: Part, file: string, start: number, rows: number): Value[] {
    const width = rowBytes(part.columns, part.packing);
    const blocks = part.columns / part.packing!.block;
    return [
      this.external('uint8', [rows, blocks, width.values / blocks], file, part.offset + start * width.values),
      this.external('float32', [rows, blocks], file, scalesOffset(part) + start * width.scales),
    ];
  }

  private product(x: Value, part: Part, file: string, start: number, rows: number): Value {
    const { columns, packing } = part;
    const width = rowBytes(columns, packing);
    const offset = part.offset + start * width.values;
    if (!packing)
      return this.op('Gemm', [x, this.external('float32', [rows, columns], file, offset)], { transB: 1 });
    const blocks = columns / packing.block;
    const product = this.op(
      'com.microsoft.MatMulNBits',
      [x, ...this.codesAndScales(part, file, start, rows)],
      {
        K: columns,
        N: rows,
        bits: packing.bits,
        block_size: packing.block,
        accuracy_level: this.runtime.roundsActivations ? 4 : 0,
      },
    );
    if (!packing.offsets) return product;
    // The operator has no offsets on every backend. A block's offset multiplies the sum of its inputs.
    const sums = this.op('ReduceSum', [this.reshape(x, 0, blocks, packing.block), this.integers(2)], {
      keepdims: 0,
    });
    const offsets = this.external(
      'float32',
      [rows, blocks],
      file,
      offsetsOffset(part) + start * width.scales,
    );
    return this.op('Gemm', [sums, offsets, product], { transB: 1 });
  }

  private expanded(part: Part): [Part, ByteSource] {
    const file: ByteSource = {
      name: `expanded-${part.shard}-${part.offset}.bin`,
      size: floatBytes(part),
      read: async (offset, length) => {
        const values = (await loadPart(this.prepared, part))(0, part.rows);
        return bytesOf(values).subarray(offset, offset + length) as Uint8Array<ArrayBuffer>;
      },
    };
    return [{ ...part, packing: null, offset: 0 }, file];
  }

  private use(file: ByteSource): string {
    this.files.add(file);
    return file.name;
  }
}
