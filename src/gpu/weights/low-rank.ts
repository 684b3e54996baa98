import type { Matrix } from '../../models/tensors.ts';
import type { Wanted } from './layout.ts';

/** The two factors of an adapter's branch beside a stack of quantized matrices; none where there is no branch. */
export function branchOf({ name, sources, weights }: Wanted): Wanted[] {
  const downs = weights === 'f32' ? [] : sources.flatMap(({ lowRank }) => lowRank?.down ?? []);
  const ranks = downs.reduce((sum, { rows }) => sum + rows, 0);
  if (ranks === 0) return [];

  // Each source's rows use only its own columns of the second factor.
  let taken = 0;
  const ups = sources.map(({ name, rows, lowRank }): Matrix => {
    const [first, rank] = [taken, lowRank?.down.rows ?? 0];
    taken += rank;
    return {
      name,
      rows,
      columns: ranks,
      async readRows(start, count) {
        const wide = new Float32Array(count * ranks);
        (await lowRank?.up.readRows(start, count))?.forEach((value, i) => {
          wide[Math.floor(i / rank) * ranks + first + (i % rank)] = lowRank!.scale * value;
        });
        return wide;
      },
    };
  });
  return [
    { name: `${name}.branchIn`, sources: downs, weights: 'f32' },
    { name: `${name}.branchOut`, sources: ups, weights: 'f32' },
  ];
}
