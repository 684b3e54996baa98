/** Models write LaTeX into JSON strings with single backslashes, where `\times` would read as a tab and "imes". */

/** Commands after `\n` or `\t` whose rest starts no word. */
const PLAIN_COMMAND = new RegExp(
  '^(?:' +
    'times|theta|therefore|thi(?:ck|n)\\w+|text\\w+|tfrac|tbinom|tilde|tiny|tanh|triangle\\w*|twohead\\w+|tt(?:family)?|' +
    'nabla|natural|n[ew]arrow|new(?:line|page|command)|not(?:in|ag)?|no(?:number|indent|limits|rmalsize)|' +
    'n[lg]eq\\w*|ngtr|ncong|nsu[bp]set\\w*|n(?:[lL]eft|[rR]ight)\\w*arrow|n[vV][dD]ash' +
    ')$',
);
/** Commands that may as well be a line break or a tab before a word: "u = 2x", "mid = 0", "an". */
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
const STRETCH = new RegExp(`(${CODE})|(${MATH})|${ESCAPE.source}`, 'g');

type Setting = 'code' | 'formula' | 'prose';

/** Whether what follows the backslash of `\n…` or `\t…` is a command, given a little of the text around it. */
function isCommand(name: string, setting: Setting, before: string, after: string): boolean {
  if (PLAIN_COMMAND.test(name)) return true;
  if (!DOUBTFUL_COMMAND.test(name)) return false;
  if (setting === 'formula' || after.startsWith('{')) return true;
  if (setting === 'code') return false;
  if (name.startsWith('t'))
    return !/\\[nt]$/.test(before) && (/(?:^|[ =+({])$/.test(before) || /^(?:[(^]|\\[^nt])/.test(after));
  const standsBetweenTerms = /(?:[^\s.:,;!?] |[=+({^_])$/.test(before) && !/^[.):]/.test(after);
  return standsBetweenTerms || (name === 'neq' && /[\w)}]$/.test(before) && !/^\d* ?[=:.]/.test(after));
}

/** Takes what stands between a JSON string's quotes, and doubles each backslash that is meant as itself. */
export function doubleBackslashes(text: string): string {
  const hasBareEnvironment = /(?<!\\)\\begin\{/.test(text);

  function mend(escape: string, at: number, setting: Setting): string {
    const name = escape.slice(1);
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + escape.length).slice(0, 6)];
    // In an environment written with single backslashes, two of them end a row.
    if (name === '\\') return hasBareEnvironment && /^(?:\s|\d|-|\\n)/.test(after) ? escape + escape : escape;
    if (/^(?:["/frnt]$|u[\da-fA-F]{4}$)/.test(name)) return escape;
    // No reply means a backspace, or a form feed or carriage return in the middle of a word.
    return /^[nt]/.test(name) && !isCommand(name, setting, before, after) ? escape : `\\${escape}`;
  }

  return text.replace(STRETCH, (stretch: string, code?: string, math?: string, start: number = 0) => {
    // In a formula that is laid out over lines, "\nu" may start one.
    const isOneLine = math !== undefined && !/(?<!\\)\\n(?![a-zA-Z])/.test(math);
    const setting = code ? 'code' : isOneLine ? 'formula' : 'prose';
    return stretch.replace(ESCAPE, (escape, at: number) => mend(escape, start + at, setting));
  });
}
