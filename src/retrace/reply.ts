/** Finds the three parts in what a teacher wrote. */
import { isRecord } from '../core/values.ts';
import { partOf } from './spellings.ts';

const PARTS = ['draft', 'critique', 'answer'] as const;
export type Parts = Record<(typeof PARTS)[number], string>;

/** Each try may scan to the end, so this keeps a reply of nothing but braces cheap. */
const MOST_TRIES = 200;

/** Some templates open the think block themselves, so that the reply has only its end. */
export function withoutThinking(text: string): string {
  if (/^\s*(?:```\w*\s*)?\{/.test(text)) return text;
  const end = /<\/(?:think|thinking|reasoning)>/.exec(text);
  if (end) return text.slice(end.index + end[0].length);
  return /^\s*<(?:think|thinking|reasoning)>/.test(text) ? '' : text;
}

/** The object that opens at `start`. Line breaks inside its strings, which JSON forbids, are let through. */
function objectAt(text: string, start: number): unknown {
  let [json, depth, inString] = ['', 0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at]!;
    if (inString && character === '\\') json += character + text[++at];
    else json += inString && character < ' ' ? JSON.stringify(character).slice(1, -1) : character;
    if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth++;
    else if (!inString && character === '}' && --depth === 0) break;
  }
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** The last object that has all three parts, since a teacher may show the form before it fills it in. */
export function parseReply(content: string): Parts | { fault: string } {
  const text = withoutThinking(content);
  let fault = text.trim() === '' ? 'The reply is empty.' : 'The reply holds no valid JSON object.';
  const starts = [...text.matchAll(/\{\s*"/g)].slice(0, MOST_TRIES).map(({ index }) => index);
  for (const start of starts.reverse()) {
    const record = objectAt(text, start);
    if (!isRecord(record)) continue;
    const missing = PARTS.filter((part) => partOf(record, part) === '');
    if (missing.length === 0)
      return Object.fromEntries(PARTS.map((part) => [part, partOf(record, part)])) as Parts;
    fault = `The reply has no text as ${missing.join(', ')}.`;
  }
  return { fault };
}
