/** Finds the three parts in what a teacher wrote. */
import { isRecord } from '../core/values.ts';
import { doubleBackslashes } from './backslashes.ts';
import { partOf } from './spellings.ts';

const PARTS = ['draft', 'critique', 'answer'] as const;
export type Parts = Record<(typeof PARTS)[number], string>;

/** Each try may scan to the end, so this keeps a reply of nothing but braces cheap. */
const MOST_TRIES = 200;
const STRING = /"([^"\\]*(?:\\[^][^"\\]*)*)"/g;

/** Some templates open the think block themselves, so that the reply has only its end. */
export function withoutThinking(text: string): string {
  if (/^\s*(?:```\w*\s*)?\{/.test(text)) return text;
  const end = /<\/(?:think|thinking|reasoning)>/.exec(text);
  if (end) return text.slice(end.index + end[0].length);
  return /^\s*<(?:think|thinking|reasoning)>/.test(text) ? '' : text;
}

/** A string's inside as JSON wants it: with LaTeX's backslashes doubled, and line breaks escaped. */
function mended(inside: string): string {
  return doubleBackslashes(inside).replace(/[^ -\uffff]/g, (control) => JSON.stringify(control).slice(1, -1));
}

/** The object that opens at `start`. */
function objectAt(text: string, start: number): unknown {
  let depth = 0;
  for (let at = start, inString = false; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth++;
    else if (!inString && character === '}' && --depth === 0) {
      const json = text.slice(start, at + 1).replace(STRING, (_, inside: string) => `"${mended(inside)}"`);
      try {
        return JSON.parse(json);
      } catch {
        return undefined;
      }
    }
  }
  return undefined;
}

/** The JSON objects in a reply after its thinking, the last first. */
export function* objectsIn(content: string): Generator<Record<string, unknown>> {
  const text = withoutThinking(content);
  const starts = [...text.matchAll(/\{\s*"/g)].slice(0, MOST_TRIES).map(({ index }) => index);
  for (const start of starts.reverse()) {
    const record = objectAt(text, start);
    if (isRecord(record)) yield record;
  }
}

/** The last object that has all three parts, since a teacher may show the form before it fills it in. */
export function parseReply(content: string): Parts | { fault: string } {
  let fault =
    withoutThinking(content).trim() === '' ? 'The reply is empty.' : 'The reply holds no valid JSON object.';
  for (const record of objectsIn(content)) {
    const missing = PARTS.filter((part) => partOf(record, part) === '');
    if (missing.length === 0)
      return Object.fromEntries(PARTS.map((part) => [part, partOf(record, part)])) as Parts;
    fault = `The reply has no text as ${missing.join(', ')}.`;
  }
  return { fault };
}
