/** Grades a coding question: finds the solution in a response, and runs it against the tests. */
import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';
import type { Grade } from '../../core/run.ts';
import type { CodeRunner } from './runner.ts';

/** A logical line of Python: brackets, strings and backslashes may carry `text` over several lines. */
export interface Line {
  indent: string;
  text: string;
}

/** A line at the margin and the lines that belong to it. */
export type Statement = Line[];

const CODE_STARTS = [
  /^(async\s+)?def\s+\w+\s*[([]/,
  /^class\s+\w+\s*[(:[]/,
  /^import\s+[\w.]+\s*($|[,;#]|as\s)/,
  /^from\s+[\w.]+\s+import\b/,
  /^(if|elif|else|for|while|try|except|finally|with|match)\b.*(:|[([\\]$)/,
  /^(return|yield|raise|assert|pass|global|del)\b/,
  /^(@\w|[rb]?("""|'''))/,
  /^[a-z_][\w.]*[([]/i,
  /^[a-z_][\w.]*(\s*,\s*\w+)*(:\s*\w+(\[[^=]*\])?)?\s*[-+*/|&%]{0,2}=(?!=)/i,
];

/** Tells the start of a statement from a sentence. */
function looksLikeCode(text: string): boolean {
  return CODE_STARTS.some((start) => start.test(text.split('\n', 1)[0]!));
}

const TOKEN =
  /"""(?:\\[^]|[^\\])*?(?:"""|$)|'''(?:\\[^]|[^\\])*?(?:'''|$)|"(?:\\[^]|[^\\"\n])*"?|'(?:\\[^]|[^\\'\n])*'?|#.*|\\\n|[()[\]{}\n]/g;

function endOfLogicalLine(source: string, start: number): number {
  let depth = 0;
  TOKEN.lastIndex = start;
  for (let token; (token = TOKEN.exec(source));) {
    if ('([{'.includes(token[0])) depth++;
    else if (')]}'.includes(token[0])) depth--;
    else if (token[0] === '\n' && depth <= 0) return token.index;
  }
  return source.length;
}

/** Splits Python, with any prose around it, leaving out blank lines and lines that are only a comment. */
function logicalLines(source: string): Line[] {
  const lines: Line[] = [];
  let start = 0;
  for (const physical of source.matchAll(/^([ \t]*)([^\s#].*)/gm)) {
    if (physical.index < start) continue;
    const [whole, indent = '', text = ''] = physical;
    // A sentence may leave a quote or a bracket open.
    const isProse = indent === '' && !looksLikeCode(text);
    start = isProse ? physical.index + whole.length : endOfLogicalLine(source, physical.index);
    lines.push({ indent, text: source.slice(physical.index + indent.length, start).trimEnd() });
  }
  return lines;
}

function statementsOf(lines: Line[]): Statement[] {
  const statements: Statement[] = [];
  for (const line of lines) {
    const last = statements.at(-1);
    const continues =
      line.indent !== '' ||
      /^(else|elif|except|finally)\b/.test(line.text) ||
      last?.at(-1)?.text.startsWith('@');
    if (last && continues) last.push(line);
    else statements.push([line]);
  }
  return statements;
}

function reindent(lines: Line[], from: string, to: string): Line[] {
  return lines.map(({ indent, text }) => ({
    indent: indent.startsWith(from) ? to + indent.slice(from.length) : '',
    text,
  }));
}

function sourceOf(lines: Line[]): string {
  return lines.map(({ indent, text }) => indent + text).join('\n');
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}_][\p{L}\p{N}_]*/gu) ?? [];
}

/** The names that a definition, an import or an assignment gives a value. */
function namesBoundBy(statement: Statement): string[] {
  const text = statement.find((line) => !line.text.startsWith('@'))?.text ?? '';
  const names =
    /^(?:async\s+)?(?:def|class)\s+(\w+)/.exec(text) ??
    /^(?:from\s+\S+\s+)?import\b([^]*)/.exec(text) ??
    /^(\w+(?:\s*,\s*\w+)*)\s*(?::[^=]+)?=(?!=)/.exec(text);
  return wordsIn(names?.[1] ?? '');
}

const FENCE = /^[ \t]*(?:```+|~~~+)[\w+-]*[ ]*|```[\w+-]*[ \t]*$|\[\/?(?:ANSWER|PYTHON)\]/gm;
const DEFINITION = /^(@|(async\s+)?def\s|class\s|import\s|from\s)/;
const RESULT = /(^|:\s*)(return|yield)\b/;

interface Block {
  lines: Line[];
  fenced: boolean;
}

function blocksOf(response: string): Block[] {
  return response
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*<think>[^]*<\/think>/, '')
    .split(FENCE)
    .map((text, index) => ({ lines: logicalLines(text), fenced: index % 2 === 1 }));
}

/** The block's statements without its prose. Markdown may have indented all of them. */
function codeIn({ lines }: Block, entryPoint: string): Statement[] {
  const margin = lines.find((line) => /^def\s+(\w+)/.exec(line.text)?.[1] === entryPoint)?.indent ?? '';
  const isInnerFunction = lines.some(({ indent, text }) => indent === margin && /^return\b/.test(text));
  return statementsOf(isInnerFunction ? lines : reindent(lines, margin, '')).filter(
    ([first]) => first!.indent === '' && looksLikeCode(first!.text),
  );
}

/** Gives a body that starts at the margin its indentation: all of it, or what trimming took from its first line. */
function indented(lines: Line[], indent: string): Line[] {
  const [first, second] = lines as [Line, ...Line[]];
  const opensBlock = /:\s*(#.*)?$/.test(first.text);
  const wasTrimmed = (second?.indent.length ?? 0) > (opensBlock ? indent.length : 0);
  if (wasTrimmed) return [{ ...first, indent }, ...lines.slice(1)];
  const end = lines.findLastIndex((line) => RESULT.test(line.text)) + 1;
  return [...reindent(lines.slice(0, end), '', indent), ...lines.slice(end)];
}

/** Reads a block as the rest of the prompt's function, and the statements that follow it. */
function asBody({ lines }: Block, indent: string): { body: Line[]; rest: Statement[] } | undefined {
  const start = lines.findIndex((line) => looksLikeCode(line.text));
  if (start < 0) return undefined;
  let code = lines.slice(start);
  const atMargin = code[0]!.indent === '';
  if (atMargin) code = indented(code, indent);
  const [statement, ...rest] = statementsOf(code);
  const body = reindent(statement!, code[0]!.indent, indent);
  // Example calls and functions of other names start at the margin too, but give no result of their own.
  const givesResult = statementsOf(reindent(body, indent, '')).some(
    (part) => !DEFINITION.test(part[0]!.text) && part.some((line) => RESULT.test(line.text)),
  );
  if (atMargin && !givesResult) return undefined;
  return { body, rest: rest.filter(([first]) => looksLikeCode(first!.text)) };
}

/** Leaves out the statements that try the function, and those that build on them. */
function withoutExamples(statements: Statement[], entryPoint: string): Statement[] {
  const tainted = new Set([entryPoint, 'input', 'print']);
  return statements.filter((statement) => {
    if (DEFINITION.test(statement[0]!.text)) return true;
    const isExample = wordsIn(sourceOf(statement)).some((word) => tainted.has(word));
    if (isExample) for (const name of namesBoundBy(statement)) tainted.add(name);
    return !isExample;
  });
}

/** Those of `spare` that define what `solution` uses, directly or through each other. */
function neededBy(solution: Statement[], spare: Statement[], entryPoint: string): Set<Statement> {
  const definitions = new Map(
    withoutExamples(spare, entryPoint).flatMap((statement) =>
      namesBoundBy(statement).map((name) => [name, statement] as const),
    ),
  );
  for (const name of [entryPoint, ...solution.flatMap(namesBoundBy)]) definitions.delete(name);
  const needed = new Set(solution);
  for (const statement of needed) {
    for (const word of wordsIn(sourceOf(statement))) needed.add(definitions.get(word) ?? statement);
  }
  return needed;
}

/**
 * The Python to append to a prompt, or null if the response has none: the last definition of
 * `entryPoint`, or else a body at `indent`, with the imports, helpers and constants that it needs.
 */
export function extractSolution(response: string, entryPoint: string, indent: string): string | null {
  const blocks = blocksOf(response);
  const code = blocks.map((block) => codeIn(block, entryPoint));
  const complete = (before: Statement[], solution: Statement[], after: Statement[]): Statement[] => {
    const needed = neededBy(solution, [...before, ...after], entryPoint);
    return [...before, ...solution, ...after].filter((statement) => needed.has(statement));
  };
  // The last fenced block comes first, and text outside fences last.
  const order = [...blocks.keys()].sort((a, b) => +blocks[b]!.fenced - +blocks[a]!.fenced || b - a);

  for (const at of order) {
    const statements = code[at]!;
    const index = statements.findLastIndex(
      (statement) =>
        statement.some((line) => /^def\s/.test(line.text)) && namesBoundBy(statement)[0] === entryPoint,
    );
    if (index < 0) continue;
    const solution = withoutExamples(statements.slice(0, index + 1), entryPoint);
    const after = [...statements.slice(index + 1), ...code.slice(at + 1).flat()];
    return sourceOf(complete(code.slice(0, at).flat(), solution, after).flat());
  }
  for (const at of order) {
    const found = asBody(blocks[at]!, indent);
    if (!found) continue;
    const others = code.filter((_, index) => index !== at).flat();
    // The body's own first line binds a local name, which must not hide a helper.
    const [, ...helpers] = complete(
      [],
      [[{ indent, text: 'pass' }, ...found.body]],
      [...others, ...found.rest],
    );
    return sourceOf([...found.body, ...helpers.flat()]);
  }
  return null;
}

/** A `__future__` import is legal only at the top of a file, and Python 3.14 postpones annotations without it. */
const FUTURE_IMPORT = /^from __future__ import .*$/gm;

/** Runs the solution in a response against the question's tests. The grade's answer is the code that ran. */
export async function gradeCode(
  question: Question,
  response: string,
  runCode: CodeRunner,
  signal?: AbortSignal,
): Promise<Pick<Grade, 'answer' | 'source' | 'correct' | 'detail'>> {
  if (!question.tests) throw new UserError('bad-input', `Question ${question.id} has no tests to run.`);
  const { entryPoint, code: tests } = question.tests;
  const prompt = question.question.trimEnd();
  const opening = statementsOf(logicalLines(prompt)).at(-1) ?? [];
  const indent = opening.find((line) => line.indent !== '')?.indent ?? '    ';

  const answer = extractSolution(response, entryPoint, indent);
  if (answer === null) {
    return {
      answer,
      source: 'missing',
      correct: false,
      detail: `The response has no code for ${entryPoint}.`,
    };
  }
  // The prompt stays for its imports and helpers; a whole function then replaces the one that it opens.
  const needsBody = opening.at(-1)?.text.endsWith(':') && !answer.startsWith(indent);
  const program = [
    needsBody ? `${prompt}\n${indent}pass` : prompt,
    answer.replace(FUTURE_IMPORT, ''),
    tests,
    `check(${entryPoint})\n`,
  ].join('\n');
  const { passed, detail } = await runCode(program, signal);
  return { answer, source: 'parsed', correct: passed, ...(detail !== undefined && { detail }) };
}
