import type { Encoder } from '../../core/encoder.ts';
import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import type { Watch } from '../../core/progress.ts';
import { floatTensor, openSafetensors, safetensorsStream } from '../../io/safetensors.ts';
import { sleep } from '../../io/sleep.ts';
import type { Store } from '../../io/store.ts';
import { stacked } from '../vectors.ts';
import { rowOf, sumOfSquares } from './matrix.ts';

const FOLDER = 'embeddings/1';
const TENSOR = 'embeddings';
const TEXTS_PER_FILE = 64;

async function readSaved(cache: Store, path: string, count: number): Promise<Float32Array | undefined> {
  try {
    const source = await cache.open(path);
    const tensor = source && (await openSafetensors(source)).tensors.get(TENSOR);
    const values = await tensor?.read(0, count);
    return values && Number.isFinite(sumOfSquares(values)) ? values : undefined;
  } catch (error) {
    // A damaged file is made again.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Embeddings by text. They are kept in `cache`, so a stopped fit resumes and a second one starts at once. */
export async function embedTexts(
  encoder: Encoder,
  texts: readonly string[],
  cache: Store,
  { signal, onProgress }: Watch = {},
): Promise<Map<string, Float32Array>> {
  const { revision, weights, hiddenSize, pooling } = encoder.info;
  const embeddings = new Map<string, Float32Array>();
  const report = (done: number): void =>
    onProgress?.({ label: 'Encoding questions', unit: 'items', done, total: texts.length });

  for (let start = 0; start < texts.length; start += TEXTS_PER_FILE) {
    const batch = texts.slice(start, start + TEXTS_PER_FILE);
    const path = `${FOLDER}/${fingerprint({ revision, weights, pooling, batch })}.safetensors`;
    let values = await readSaved(cache, path, batch.length * hiddenSize);
    if (!values) {
      const rows: Float32Array[] = [];
      for (const text of batch) {
        report(start + rows.length);
        await sleep(0, signal);
        rows.push((await encoder.encode(text)).embedding);
      }
      values = stacked(rows);
      await cache.write(path, safetensorsStream([floatTensor(TENSOR, [batch.length, hiddenSize], values)]));
      report(start + batch.length);
    }
    const matrix = { rows: batch.length, columns: hiddenSize, values };
    batch.forEach((text, row) => embeddings.set(text, rowOf(matrix, row)));
  }
  return embeddings;
}
