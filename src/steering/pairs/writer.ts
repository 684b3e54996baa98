import type { LogWriter } from '../../io/record-log.ts';
import { floatTensor, safetensorsStream } from '../../io/safetensors.ts';
import type { Store } from '../../io/store.ts';
import { type Deltas, stacked } from '../vectors.ts';
import { layerTensor, type PairRecord, type PairsRecord, vectorsFile } from './format.ts';

/** Pairs are saved in batches, so that a layer is read from few files. A crash loses one batch at most. */
const BATCH = { pairs: 64, milliseconds: 30_000 };

export interface NewPair {
  record: Omit<PairRecord, 'part' | 'row'>;
  deltas: Deltas;
}

export interface PairsWriter {
  add(pair: NewPair): Promise<void>;
  flush(): Promise<void>;
}

/** Vectors are written before the records that point at them, so a record never lacks its Δ. */
export function pairsWriter(
  store: Store,
  folder: string,
  log: LogWriter<PairsRecord>,
  firstPart: number,
): PairsWriter {
  let nextPart = firstPart;
  let pending: NewPair[] = [];
  let flushedAt = Date.now();

  async function flush(): Promise<void> {
    const batch = pending;
    if (batch.length === 0) return;
    const part = nextPart++;
    pending = [];
    flushedAt = Date.now();
    const tensors = batch[0]!.deltas.map(({ length }, layer) =>
      floatTensor(
        layerTensor(layer),
        [batch.length, length],
        stacked(batch.map(({ deltas }) => deltas[layer]!)),
      ),
    );
    await store.write(`${folder}/${vectorsFile(part)}`, safetensorsStream(tensors));
    await log.append(batch.map(({ record }, row) => ({ ...record, part, row })));
  }

  return {
    flush,
    async add(pair) {
      pending.push(pair);
      if (pending.length >= BATCH.pairs || Date.now() - flushedAt >= BATCH.milliseconds) await flush();
    },
  };
}
