/** Keeps text from files and models plain text, in each format that reports are written in. */

/** Control characters would steer a terminal, end a table's row, or make an SVG invalid. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069\uFFFE\uFFFF]+/gu, ' ');
}

/** Keeps lines and tabs, and marks each other control character, which could steer a terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\r' ? '' : '\uFFFD',
  );
}

export function escapeXml(text: string): string {
  return oneLine(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function escapeMarkdown(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>|~&$#]/g, '\\$&');
}

const LATEX: Record<string, string> = {
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '|': '\\textbar{}',
  '<': '$<$',
  '>': '$>$',
  // At the start of a row, these would be read as part of the line break before them.
  '[': '{[}',
  ']': '{]}',
  '*': '{*}',
  α: '$\\alpha$',
  τ: '$\\tau$',
  Δ: '$\\Delta$',
  '−': '$-$',
  '–': '--',
  '×': '$\\times$',
  '÷': '$\\div$',
  '→': '$\\to$',
  '↓': '$\\downarrow$',
};

export function escapeLatex(text: string): string {
  const quoted = oneLine(text).replace(/"([^"]*)"/g, "``$1''");
  return [...quoted].map((character) => LATEX[character] ?? character.replace(/[&%$#_{}]/, '\\$&')).join('');
}
