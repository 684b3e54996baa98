import type { Loaded } from './load-matrices.ts';
import type { Machine } from './machine.ts';
import { round, ROUNDED } from './product-kernels.ts';
import { allocateRows, type Rows } from './rows.ts';
import { add } from './token-kernels.ts';

/** out = x · Wᵀ, for the first `tokens` rows. */
export type Linear = (x: Rows, tokens: number, out: Rows) => void;

/** Gives the product with each named matrix, with an adapter's branch where there is one. */
export function linears(
  machine: Machine,
  matrices: Map<string, Loaded[]>,
  maxTokens: number,
): (name: string) => Linear {
  const heightOf = (name: string): number => matrices.get(name)!.reduce((sum, { rows }) => sum + rows, 0);
  const roundedStride = (columns: number): number => Math.ceil(columns / ROUNDED.values) * ROUNDED.bytes;
  const widest = Math.max(...[...matrices.values()].map(([part]) => part!.columns));
  const rounded = machine.allocate(maxTokens * roundedStride(widest));
  const [ranks, update] = ['.branchIn', '.branchOut'].map((suffix) => {
    const names = [...matrices.keys()].filter((name) => name.endsWith(suffix));
    return allocateRows(machine, maxTokens, Math.max(0, ...names.map(heightOf)));
  }) as [Rows, Rows];

  function plain(name: string): Linear {
    const parts = matrices.get(name)!;
    const { columns } = parts[0]!;
    const rounds = parts.some(({ packing }) => packing);
    return (x, tokens, out) => {
      if (rounds) machine.run(round, tokens, { x: x.address, stride: x.stride, columns, out: rounded });
      let to = out.address;
      // In order, since a part's last tiles may run over into the next part's outputs.
      for (const { product, address, items, tileBytes, packing, rows } of parts) {
        machine.run(product, items, {
          tiles: address,
          tileBytes,
          items,
          x: packing ? rounded : x.address,
          xStride: packing ? roundedStride(columns) : x.stride,
          tokens,
          out: to,
          outStride: out.stride,
        });
        to += 4 * rows;
      }
    };
  }

  return (name) => {
    const base = plain(name);
    if (!matrices.has(`${name}.branchIn`)) return base;
    const [down, up, width] = [plain(`${name}.branchIn`), plain(`${name}.branchOut`), heightOf(name)];
    return (x, tokens, out) => {
      base(x, tokens, out);
      down(x, tokens, ranks);
      up(ranks, tokens, update);
      machine.run(add, tokens, {
        x: out.address,
        stride: out.stride,
        update: update.address,
        updateStride: update.stride,
        width,
      });
    };
  };
}
