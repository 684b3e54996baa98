/** The paper's Table 1 for a file of traces, and what was rejected. */
import type { Chat } from '../core/chat.ts';
import {
  isReject,
  REJECT_REASONS,
  type RejectReason,
  type Trace,
  TRACE_PARTS,
  type TraceEntry,
  type TraceHeader,
  type TracePartName,
  type Usage,
} from './format.ts';
import { reservoir } from '../core/random.ts';

/** Tokenizing is slow, so a larger file is measured on a sample. */
const MOST_MEASURED = 5000;

export interface TraceStatistics {
  traces: number;
  validation: number;
  sound: number;
  rejected: Partial<Record<RejectReason, number>>;
  /** Absent without a tokenizer, and without traces. Markers and end tokens are not counted. */
  meanTokens?: Record<TracePartName, number>;
  /** How many traces the means are taken over. */
  measured: number;
  /** What the teacher's server reported, rejects included. */
  usage: Usage;
}

export async function traceStatistics(
  entries: AsyncIterable<TraceEntry> | Iterable<TraceEntry>,
  { chat }: { chat?: Pick<Chat, 'encode'> } = {},
): Promise<TraceStatistics> {
  const found: TraceStatistics = {
    traces: 0,
    validation: 0,
    sound: 0,
    measured: 0,
    rejected: {},
    usage: { input: 0, output: 0 },
  };
  const sample = reservoir<Trace>(MOST_MEASURED);
  for await (const entry of entries) {
    found.usage.input += entry.usage?.input ?? 0;
    found.usage.output += entry.usage?.output ?? 0;
    if (isReject(entry)) {
      found.rejected[entry.rejected] = (found.rejected[entry.rejected] ?? 0) + 1;
      continue;
    }
    found.traces++;
    if (entry.split === 'validation') found.validation++;
    if (entry.sound) found.sound++;
    if (chat) sample.offer(entry);
  }
  const measured = sample.items.length;
  if (!chat || measured === 0) return found;
  const meanTokens = { question: 0, draft: 0, critique: 0, answer: 0 };
  for (const part of TRACE_PARTS)
    meanTokens[part] =
      sample.items.reduce((sum, trace) => sum + chat.encode(trace[part]).length, 0) / measured;
  return { ...found, measured, meanTokens };
}

export const PART_LABELS: Record<TracePartName, string> = {
  question: 'Question',
  draft: 'Draft',
  critique: 'Critique',
  answer: 'Refined answer',
};

export interface StatisticsSection {
  title: string;
  rows: [label: string, value: string][];
}

/** The table as text, for the terminal and the page alike. */
export function statisticsTable(
  { traces, validation, sound, rejected, meanTokens, measured, usage }: TraceStatistics,
  { header, tokenizer }: { header?: TraceHeader; tokenizer?: string } = {},
): StatisticsSection[] {
  const count = (label: string, value: number): [string, string] => [label, value.toLocaleString('en')];
  const reasons = Object.keys(REJECT_REASONS) as RejectReason[];
  const sampled = measured < traces ? `, in a sample of ${measured.toLocaleString('en')}` : '';
  const sections: StatisticsSection[] = [
    {
      title: 'Traces',
      rows: [
        count('Total', traces),
        count('For training', traces - validation),
        count('For validation', validation),
        count('With a sound draft', sound),
        ['Teacher model', header?.teacher ?? 'not recorded'],
        ['Source of prompts', header?.source ?? 'not recorded'],
      ],
    },
    {
      title: `Mean tokens${tokenizer ? ` (${tokenizer})` : ''}${sampled}`,
      rows: meanTokens ? TRACE_PARTS.map((part) => [PART_LABELS[part], meanTokens[part].toFixed(1)]) : [],
    },
    {
      title: 'Rejected',
      rows: reasons.filter((why) => rejected[why]).map((why) => count(REJECT_REASONS[why], rejected[why]!)),
    },
    {
      title: "Teacher's tokens, by its own count",
      rows:
        usage.input + usage.output > 0 ? [count('Read', usage.input), count('Written', usage.output)] : [],
    },
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}
