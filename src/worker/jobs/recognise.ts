/** Tells what each of a user's files is, by its content. */
import { UserError } from '../../core/errors.ts';
import { startsAsGguf } from '../../io/gguf.ts';
import { startsAsSafetensors } from '../../io/safetensors.ts';
import { blobSource, type ByteSource } from '../../io/source.ts';
import { BlobReader, ZipReader } from '../../io/zip.ts';
import { headOf, readTraceEntries } from '../../retrace/read.ts';
import { PAIRS_FILE } from '../../steering/pairs/format.ts';
import { CARD_KEY } from '../../steering/trigger/card.ts';
import { startsAsArrays } from '../../steering/vector-arrays.ts';
import { UnsettledDataset } from '../../tasks/datasets/dataset.ts';
import { readDataset } from '../../tasks/datasets/read.ts';
import { isGzip } from '../../tasks/rows/bytes.ts';
import { type Failure, failureOf } from '../job.ts';
import { isPairsPart } from '../pairs-store.ts';
import { ARCHIVE_INDEX } from '../storage/archive.ts';

/** Our own formats, by what follows "thinktwice-" in their `kind`. */
const NAMED_KINDS = {
  eval: 'log',
  cases: 'cases',
  pairs: 'pairs',
  traces: 'traces',
  review: 'review',
  training: 'training',
  probe: 'probe',
} as const;

export type FileKind =
  (typeof NAMED_KINDS)[keyof typeof NAMED_KINDS] | 'backup' | 'trigger' | 'vector' | 'model' | 'questions';

/** A log's header or a trigger's card fits in this. */
const HEAD_BYTES = 1 << 20;
/** A control vector's names come before any data, and a program that sorts keys puts `kind` after `cases`. */
const EDGE_BYTES = 4096;

/** Only ASCII is looked for, which UTF-16 pads with zeros. */
const asciiOf = (bytes: Uint8Array): string => new TextDecoder('latin1').decode(bytes).replaceAll('\0', '');

async function zipKind(file: File): Promise<FileKind | undefined> {
  const entries = await new ZipReader(new BlobReader(file)).getEntries();
  const holds = (name: string): boolean => entries.some(({ filename }) => filename.endsWith(name));
  return holds(ARCHIVE_INDEX) ? 'backup' : holds(PAIRS_FILE) ? 'pairs' : undefined;
}

async function holdsTraces(source: ByteSource): Promise<boolean> {
  for await (const entry of readTraceEntries(source)) return entry !== undefined;
  return false;
}

/** Undefined where a file has no mark of its kind, as a table of questions has none. */
async function markedKind(file: File): Promise<FileKind | undefined> {
  const source = blobSource(file.name, file);
  const start = await source.read(0, Math.min(HEAD_BYTES, source.size));
  if (startsAsGguf(start))
    return /controlvector|direction\.\d/.test(asciiOf(start.subarray(0, EDGE_BYTES))) ? 'vector' : 'model';
  const head = (await isGzip(source)) ? await headOf(source) : asciiOf(start);
  if (head.startsWith('PK\x03\x04')) return zipKind(file);
  if (startsAsSafetensors(start)) return head.includes(`"${CARD_KEY}"`) ? 'trigger' : undefined;
  const tail = asciiOf(
    await source.read(Math.max(0, source.size - EDGE_BYTES), Math.min(EDGE_BYTES, source.size)),
  );
  const named = /"kind"\s*:\s*"thinktwice-(\w+)"/.exec(head + tail)?.[1];
  if (named && Object.hasOwn(NAMED_KINDS, named)) return NAMED_KINDS[named as keyof typeof NAMED_KINDS];
  if (/^(adapter_)?config\.json$/i.test(file.name) && /"(model_type|architectures|peft_type)"/.test(head))
    return 'model';
  return /critique/i.test(head) && (await holdsTraces(source)) ? 'traces' : undefined;
}

/** A file with no mark goes with the model or the pairs beside it, or else is read as a vector's arrays or as questions. */
async function unmarkedKind(file: File, beside: unknown[], expected?: FileKind): Promise<FileKind | Failure> {
  if (beside.includes('pairs') && isPairsPart(file.name)) return 'pairs';
  if (beside.includes('model') || expected === 'model') return 'model';
  if (expected === 'questions') return expected;
  if (!expected && startsAsArrays(new Uint8Array(await file.slice(0, EDGE_BYTES).arrayBuffer())))
    return 'vector';
  // Traces with a part missing would read as questions too.
  if (expected === 'traces' && /draft|critique/i.test(await file.slice(0, EDGE_BYTES).text()))
    return expected;
  try {
    await readDataset(blobSource(file.name, file), {});
    return 'questions';
  } catch (error) {
    // The reader of the kind that was asked for says best what is wrong with it.
    if (expected) return expected;
    if (error instanceof UnsettledDataset) return 'questions';
    const { message } = failureOf(error);
    return failureOf(
      new UserError('bad-input', [
        `${file.name} is no file of thinktwice’s, and no table of questions. `,
        message,
      ]),
    );
  }
}

export async function recognise({
  files,
  expected,
}: {
  files: File[];
  expected?: FileKind;
}): Promise<(FileKind | Failure)[]> {
  const marked = await Promise.all(files.map((file) => markedKind(file).catch(() => undefined)));
  const kinds: (FileKind | Failure)[] = [];
  for (const [at, file] of files.entries())
    kinds.push(marked[at] ?? (await unmarkedKind(file, marked, expected)));
  return kinds;
}
