/** From what an answer cell holds to the short key that a reply is compared with. */
import { option } from '../../core/message.ts';
import { isRecord, quoted } from '../../core/values.ts';
import { cellText, isBlank, structured } from './cells.ts';
import { BadRow } from './dataset.ts';
import { keyOf, named } from './names.ts';

/** promptfoo's assertions that name the answer. */
const NAMING = /^(?:equals|i?contains|i?contains-any|starts-with)$/;
/** Its others, which need its own code or a judge. */
const UNGRADABLE =
  /^(?:not-[\w-]+|(?:is|i?contains)-(?:all|json|sql|xml|html|refusal|valid-[\w-]+)|regex|javascript|python|fn|eval|file|grade|llm-rubric|model-graded-[\w-]+|factuality|similar|levenshtein|rouge-n|bleu|latency|cost|perplexity|classifier|moderation|webhook|answer-relevance|context-[\w-]+|g-eval)$/;

function assertedAnswers(type: string, value: unknown): string[] {
  if (!NAMING.test(type))
    throw new BadRow([
      `only promptfoo can grade its assertion ${quoted(type)}, and `,
      option('columns', 'answer='),
      ' leaves the answers out',
    ]);
  return (type.endsWith('-any') && typeof value === 'string' ? value.split(',') : [value].flat()).map(
    cellText,
  );
}

function answersInRecord(record: Record<string, unknown>): string[] {
  const { type, value, number, date, spans } = record;
  if (typeof type === 'string' && (NAMING.test(type) || UNGRADABLE.test(type)))
    return assertedAnswers(type, value);
  // DROP fills one of three fields, and its spans are one answer together.
  if (Array.isArray(spans) && isRecord(date)) {
    const day = [date.day, date.month, date.year].map(cellText).filter(Boolean).join(' ');
    return [cellText(number) || spans.map(cellText).join(', ') || day];
  }
  const fields = named(Object.keys(record), ['value', 'text', 'answer', 'inputtext', 'spans', 'aliases']);
  if (fields.length === 0) return [cellText(record)];
  return fields.flatMap((field) => [record[field]].flat().map(cellText));
}

/** The right answer, then any others that are right too. `column` is the name of the cell's column. */
export function answersIn(cell: unknown, column: string): string[] {
  if (isBlank(cell)) return [];
  const value = typeof cell === 'string' && !/^(?:\[\{?|\{)["']/.test(cell) ? cell : structured(cell);
  if (typeof value === 'string') {
    const [, type = '', asserted] = /^\s*([a-z-]{2,30})(?:\([\d.]+\))?(?::(.*))?$/s.exec(value) ?? [];
    const isPromptfoo = column.startsWith('__') || /^(?:assert|expected\d*)$/.test(keyOf(column));
    if (asserted !== undefined && NAMING.test(type)) return assertedAnswers(type, asserted);
    if (isPromptfoo && UNGRADABLE.test(type) && (asserted !== undefined || type.includes('-')))
      return assertedAnswers(type, asserted);
  }
  const all = [value].flat(2);
  // One answer cannot be several different numbers, so these are one list, as in TheoremQA.
  if (keyOf(column) === 'answer' && all.every((item) => typeof item === 'number') && new Set(all).size > 1)
    return [JSON.stringify(value).replaceAll(',', ', ')];
  // Of several assertions, the first that names the answer counts.
  const naming = all.find((item) => isRecord(item) && NAMING.test(String(item.type)));
  const items = naming ? [naming] : all;
  if (!items.some(isRecord)) return items.map(cellText);
  const answers = items.flatMap((item) => (isRecord(item) ? answersInRecord(item) : cellText(item)));
  return [...new Set(answers)].filter(Boolean);
}

/** What a \boxed{…} holds, and where it ends. */
function boxContent(text: string, box: RegExpExecArray): { content: string; end: number } | undefined {
  const start = box.index + box[0].length;
  if (box[1]) return { content: box[1], end: start };
  let depth = 1;
  for (const { 0: brace, index } of text.slice(start).matchAll(/\\.|[{}]/g)) {
    depth += Number(brace === '{') - Number(brace === '}');
    if (depth === 0) return { content: text.slice(start, start + index).trim(), end: start + index + 1 };
  }
  return undefined;
}

/** What stands between the boxes of one result: "$x = \boxed{2}$ and $x = \boxed{3}$". */
const BETWEEN_BOXES = /^[\s$]*(?:,|,?[\s$]*(?:and|or|\\text\{ ?(?:and|or) ?\}))[\s$]*(?:\w{1,3} ?= ?)?$/;
const MOST_BOXES = 10;

/** What the last \boxed{…} holds, after any that are listed together with it. */
function lastBoxed(text: string): string | undefined {
  const boxes = [...text.matchAll(/\\(?:boxed|fbox)(?:\s*\{| +([^\s$]+))/g)].slice(-MOST_BOXES);
  const contents: string[] = [];
  let next: number | undefined;
  for (const box of boxes.reverse()) {
    const found = boxContent(text, box);
    if (!found || (next !== undefined && !BETWEEN_BOXES.test(text.slice(found.end, next).slice(0, 40))))
      break;
    contents.unshift(found.content);
    next = box.index;
  }
  return contents.join(', ') || undefined;
}

const CONCLUSION =
  /(?:^|[\n.!,] *)(?:(?:so|thus|therefore|hence),? )?(?:\*\*|#{1,3} |final answer: )?(?:the )?(?:final |correct )?answer(?: is:?| ?:|\*\*:)(?:\*\*)? +(\S.{0,60}?)\.?(?: I hope it is correct\.)?$/i;
/** A result in tags, or after the "A:" that ends some lines of working. */
const MARKED_RESULT = /<answer>\s*([^<]{1,200}?)\s*<\/answer>$|(?<=\d\S*\n+)A: (-?[\d.,]+)$/;

/** The result of a worked solution and the working before it. Undefined for a text that marks no result. */
export function workedAnswer(text: string): { key: string; solution: string } | undefined {
  // GSM8K's answer is its reasoning, with notes for a calculator, and then "#### 42".
  const mark = text.lastIndexOf('####');
  const [result = '', ...rest] = text
    .slice(mark + 4)
    .trim()
    .split('\n');
  if (mark >= 0 && rest.every((line) => CONCLUSION.test(line)))
    return {
      key: result.trim(),
      solution: text
        .slice(0, mark)
        .replace(/<<[^<>]*>>/g, '')
        .trim(),
    };
  const boxed = lastBoxed(text);
  if (boxed)
    return {
      key: boxed,
      solution: /^\W*\\(?:boxed|fbox)/.test(text) && text.length < boxed.length + 14 ? '' : text,
    };
  const marked = MARKED_RESULT.exec(text.slice(-300));
  if (marked) return { key: marked[1] ?? marked[2]!, solution: text.slice(0, -marked[0].length).trim() };
  const conclusion = CONCLUSION.exec(text.slice(-200));
  if (!conclusion) return undefined;
  return {
    key: conclusion[1]!,
    solution: text
      .slice(0, -conclusion[0].length + 1 || undefined)
      .trim()
      .replace(/^.$/, ''),
  };
}
