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
export function looksLikeCode(text: string): boolean {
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
export function logicalLines(source: string): Line[] {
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

export function statementsOf(lines: Line[]): Statement[] {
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

export function reindent(lines: Line[], from: string, to: string): Line[] {
  return lines.map(({ indent, text }) => ({
    indent: indent.startsWith(from) ? to + indent.slice(from.length) : '',
    text,
  }));
}

export function sourceOf(lines: Line[]): string {
  return lines.map(({ indent, text }) => indent + text).join('\n');
}

export function wordsIn(text: string): string[] {
  return text.match(/[\p{L}_][\p{L}\p{N}_]*/gu) ?? [];
}

/** The names that a definition, an import or an assignment gives a value. */
export function namesBoundBy(statement: Statement): string[] {
  const text = statement.find((line) => !line.text.startsWith('@'))?.text ?? '';
  const names =
    /^(?:async\s+)?(?:def|class)\s+(\w+)/.exec(text) ??
    /^(?:from\s+\S+\s+)?import\b([^]*)/.exec(text) ??
    /^(\w+(?:\s*,\s*\w+)*)\s*(?::[^=]+)?=(?!=)/.exec(text);
  return wordsIn(names?.[1] ?? '');
}
