/**
 * Finds the JSON in a chat model's reply. Models write LaTeX into JSON strings with single backslashes, where
 * `\times` would read as a tab and "imes", so strings are repaired before they are parsed.
 */
import { isRecord } from '../../core/values.ts';

/** LaTeX commands that begin with n or t, and can't be a line break or a tab before a word. */
const PLAIN_COMMAND = new RegExp(
  '^(?:' +
    'times|theta|therefore|thi(?:ck|n)\\w+|text\\w+|tfrac|tbinom|tilde|tiny|tanh|triangle\\w*|twohead\\w+|tt(?:family)?|' +
    'nabla|natural|n[ew]arrow|new(?:line|page|command)|not(?:in|ag)?|no(?:number|indent|limits|rmalsize)|' +
    'n[lg]eq\\w*|ngtr|ncong|nsu[bp]set\\w*|n(?:[lL]eft|[rR]ight)\\w*arrow|n[vV][dD]ash' +
    ')$',
);
/** LaTeX commands that may as well be a line break or a tab before a word: "u = 2x", "mid = 0", "an". */
const DOUBTFUL_COMMAND =
  /^(?:n(?:e|eq|eg|u|i|mid|less|sim|exists|parallel|prec|succ)|t(?:o|op|an|au|ag|ext))$/;

const INSIDE = String.raw`(?:[^\\]|\\[^]){1,2000}?`;
const CODE = '```[^]*?```';
const MATH = [
  String.raw`\$\$${INSIDE}\$\$`,
  // As in Pandoc, so that two prices are no formula.
  String.raw`\$(?!\s)(?:[^\\$]|\\[^]){1,2000}(?<!\s|\\n)\$(?!\d)`,
  String.raw`\\{1,2}\(${INSIDE}\\{1,2}\)`,
  String.raw`\\{1,2}\[${INSIDE}\\{1,2}\]`,
].join('|');
const ESCAPE = /\\(?:u[\da-fA-F]{4}|[a-zA-Z]+|[^])/g;
const SPAN = new RegExp(`(${CODE})|(${MATH})|${ESCAPE.source}`, 'g');

type Surrounding = 'code' | 'formula' | 'prose';

/** Whether what follows the backslash of `\n…` or `\t…` is a command, given a little of the text around it. */
function isCommand(name: string, surrounding: Surrounding, before: string, after: string): boolean {
  if (PLAIN_COMMAND.test(name)) return true;
  if (!DOUBTFUL_COMMAND.test(name)) return false;
  if (surrounding === 'formula' || after.startsWith('{')) return true;
  if (surrounding === 'code') return false;
  if (name.startsWith('t'))
    return !/\\[nt]$/.test(before) && (/(?:^|[ =+({])$/.test(before) || /^(?:[(^]|\\[^nt])/.test(after));
  const standsBetweenTerms = /(?:[^\s.:,;!?] |[=+({^_])$/.test(before) && !/^[.):]/.test(after);
  return standsBetweenTerms || (name === 'neq' && /[\w)}]$/.test(before) && !/^\d* ?[=:.]/.test(after));
}

/** Takes what stands between a JSON string's quotes, and doubles each backslash that is meant as itself. */
function doubleBackslashes(text: string): string {
  const hasBareEnvironment = /(?<!\\)\\begin\{/.test(text);

  function repair(escape: string, at: number, surrounding: Surrounding): string {
    const name = escape.slice(1);
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + escape.length).slice(0, 6)];
    // In an environment written with single backslashes, two of them end a row.
    if (name === '\\') return hasBareEnvironment && /^(?:\s|\d|-|\\n)/.test(after) ? escape + escape : escape;
    if (/^(?:["/frnt]$|u[\da-fA-F]{4}$)/.test(name)) return escape;
    // No reply means a backspace, or a form feed or carriage return in the middle of a word.
    return /^[nt]/.test(name) && !isCommand(name, surrounding, before, after) ? escape : `\\${escape}`;
  }

  return text.replace(SPAN, (span: string, code?: string, math?: string, start: number = 0) => {
    // In a formula that is laid out over lines, "\nu" may start one.
    const isOneLine = math !== undefined && !/(?<!\\)\\n(?![a-zA-Z])/.test(math);
    const surrounding = code ? 'code' : isOneLine ? 'formula' : 'prose';
    return span.replace(ESCAPE, (escape, at: number) => repair(escape, start + at, surrounding));
  });
}

/** Parsing from each brace may scan to the end, so this limit keeps a reply of nothing but braces cheap. */
const MAX_OBJECTS = 200;
const STRING = /"([^"\\]*(?:\\[^][^"\\]*)*)"/g;

/** A reply after its reasoning. Some chat templates open the think block themselves, so that the reply has only its end. */
export function withoutThinking(text: string): string {
  if (/^\s*(?:```\w*\s*)?\{/.test(text)) return text;
  const end = /<\/(?:think|thinking|reasoning)>/.exec(text);
  if (end) return text.slice(end.index + end[0].length);
  return /^\s*<(?:think|thinking|reasoning)>/.test(text) ? '' : text;
}

/** A string's inside as JSON wants it: with LaTeX's backslashes doubled, and line breaks escaped. */
function repairString(inside: string): string {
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
      const json = text
        .slice(start, at + 1)
        .replace(STRING, (_, inside: string) => `"${repairString(inside)}"`);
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
  const starts = [...text.matchAll(/\{\s*"/g)].slice(0, MAX_OBJECTS).map(({ index }) => index);
  for (const start of starts.reverse()) {
    const record = objectAt(text, start);
    if (isRecord(record)) yield record;
  }
}
