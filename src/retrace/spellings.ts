import type { TracePartName } from './format.ts';

/** Names without case or punctuation, so that initial_thought, initial.thought and "Initial Thought" are one. */
const SPELLINGS: Record<TracePartName, string[]> = {
  question: ['question', 'query', 'userquery', 'prompt'],
  draft: ['draft', 'initialthought', 'thought', 'initialanswer'],
  critique: ['critique', 'selfcritique'],
  answer: ['refinedanswer', 'finalanswer', 'answer'],
};

const bare = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** The value under the first of these bare names that the record has. */
export function fieldOf(record: Record<string, unknown>, names: readonly string[]): unknown {
  const fields = new Map(Object.entries(record).map(([name, value]) => [bare(name), value]));
  return fields.get(names.find((name) => fields.has(name)) ?? names[0]!);
}

/** A part's text; empty where it is missing or no text. A bare number is an answer too, and a list of points a critique. */
export function partOf(record: Record<string, unknown>, part: TracePartName): string {
  const value = fieldOf(record, SPELLINGS[part]);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value.join('\n').trim();
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}
