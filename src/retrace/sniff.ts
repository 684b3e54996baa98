import type { ByteSource } from '../io/source.ts';
import { isGzip, unpackedChunks } from '../tasks/rows/bytes.ts';
import { isParquet } from '../tasks/rows/parquet.ts';

const HEAD_LENGTH = 2 ** 17;
/** Smaller files are read whole, which allows for any encoding. */
const STREAM_FROM_BYTES = 8e6;

/** The start of a file's content, as text. */
export async function headOf(source: ByteSource): Promise<string> {
  const decoder = new TextDecoder();
  let head = '';
  for await (const chunk of unpackedChunks(source)) {
    head += decoder.decode(chunk, { stream: true });
    if (head.length >= HEAD_LENGTH) break;
  }
  return head.trimStart();
}

/** Whether a file is Parquet, or JSONL that may be too large to hold. */
export async function isStreamed(source: ByteSource): Promise<boolean> {
  if (await isParquet(source)) return true;
  const mayBeLarge = source.size >= STREAM_FROM_BYTES || (await isGzip(source));
  return mayBeLarge && /^\{.*\}\s*\n\s*\{/.test(await headOf(source));
}
