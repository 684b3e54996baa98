/** A file of traces is streamed for each request, so its size does not matter. */
import { UserError } from '../../core/errors.ts';
import type { Message } from '../../core/message.ts';
import { blobSource } from '../../io/source.ts';
import { isReject, normalised, type Trace, type TraceEntry, traceKey } from '../../retrace/format.ts';
import { readTraceEntries, readTraceHeader, readTraces } from '../../retrace/read.ts';
import { type Review, reviewSample } from '../../retrace/review.ts';
import { type StatisticsSection, statisticsTable, traceStatistics } from '../../retrace/statistics.ts';
import { currentLab } from '../host.ts';
import type { JobContext } from '../job.ts';

export type TraceFilter = 'kept' | 'sound' | 'validation' | 'rejected';

export interface TraceSummary {
  kept: number;
  train: number;
  table: StatisticsSection[];
  notes: Message[];
}

const FILTERS: Record<TraceFilter, (entry: TraceEntry) => boolean> = {
  kept: (entry) => !isReject(entry),
  sound: (entry) => !isReject(entry) && entry.sound,
  validation: (entry) => !isReject(entry) && entry.split === 'validation',
  rejected: isReject,
};

/** Lengths are counted by the loaded model's tokenizer, if `withTokens`. */
export async function traceSummary(
  { file, withTokens }: { file: File; withTokens: boolean },
  { signal }: JobContext,
): Promise<TraceSummary> {
  const source = blobSource(file.name, file);
  const engine = withTokens ? currentLab().engine : undefined;
  const notes: Message[] = [];
  const entries = readTraceEntries(source, { signal, onNote: (note) => notes.push(note) });
  const found = await traceStatistics(entries, { chat: engine?.chat });
  if (found.traces + Object.keys(found.rejected).length === 0)
    throw new UserError('bad-input', `${file.name} holds no traces. \`retrace\` writes a file of them.`);
  const table = statisticsTable(found, {
    header: await readTraceHeader(source),
    tokenizer: engine?.info.name.split('/').at(-1),
  });
  return { kept: found.traces, train: found.traces - found.validation, table, notes };
}

/** The matches from `from` on, and whether more follow. */
export async function tracePage(
  {
    file,
    filter,
    search,
    from,
    count,
  }: { file: File; filter: TraceFilter; search: string; from: number; count: number },
  { signal }: JobContext,
): Promise<{ entries: TraceEntry[]; from: number; hasMore: boolean }> {
  const wanted = normalised(search);
  const holds = (text: unknown): boolean => typeof text === 'string' && normalised(text).includes(wanted);
  const entries: TraceEntry[] = [];
  let passed = 0;
  for await (const entry of readTraceEntries(blobSource(file.name, file), { signal })) {
    if (!FILTERS[filter](entry) || (wanted && !Object.values(entry).some(holds)) || passed++ < from) continue;
    if (entries.length === count) return { entries, from, hasMore: true };
    entries.push(entry);
  }
  return { entries, from, hasMore: false };
}

export function traceSample(
  { file, ...sample }: { file: File } & Pick<Review, 'seed' | 'size'>,
  { signal }: JobContext,
): Promise<Trace[]> {
  return reviewSample(readTraces(blobSource(file.name, file), { signal }), sample);
}

export async function holdsAnyTrace(
  { file, keys }: { file: File; keys: string[] },
  { signal }: JobContext,
): Promise<boolean> {
  const wanted = new Set(keys);
  for await (const trace of readTraces(blobSource(file.name, file), { signal }))
    if (wanted.has(traceKey(trace))) return true;
  return false;
}
