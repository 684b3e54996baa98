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

/** Only what LaTeX's default fonts hold, in commands that are safe in a caption. */
const LATEX: Record<string, string> = {
  ...Object.fromEntries([...'&%$#_{}'].map((character) => [character, `\\${character}`])),
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '|': '\\textbar{}',
  '<': '$<$',
  '>': '$>$',
  '"': '\\texttt{"}',
  '`': '\\`{}',
  // At the start of a row, these would be read as part of the line break before them.
  '[': '{[}',
  ']': '{]}',
  '*': '{*}',
  '\u00A0': '~',
  '“': '{``}',
  '”': "{''}",
  '‘': '{`}',
  '’': "{'}",
  '„': '{,\\kern-.1em,}',
  '«': '$\\scriptstyle\\ll$',
  '»': '$\\scriptstyle\\gg$',
  '–': '\\textendash{}',
  '—': '\\textemdash{}',
  '…': '\\dots{}',
  '¡': '\\textexclamdown{}',
  '¿': '\\textquestiondown{}',
  '−': '$-$',
  '×': '$\\times$',
  '÷': '$\\div$',
  '±': '$\\pm$',
  '·': '$\\cdot$',
  '≤': '$\\leq$',
  '≥': '$\\geq$',
  '°': '$^\\circ$',
  '²': '$^2$',
  '³': '$^3$',
  '→': '$\\to$',
  '↓': '$\\downarrow$',
  ß: '\\ss{}',
  æ: '\\ae{}',
  Æ: '\\AE{}',
  œ: '\\oe{}',
  Œ: '\\OE{}',
  ø: '\\o{}',
  Ø: '\\O{}',
  ł: '\\l{}',
  Ł: '\\L{}',
  ı: '\\i{}',
  đ: 'd\\makebox[0pt][r]{\\raisebox{.8ex}{-}}',
  Đ: '\\makebox[0pt][l]{\\raisebox{.3ex}{-}}D',
};

/** Pairs of a character and its spelling, from "a x, b y". */
const spellings = (list: string): Map<string, string> =>
  new Map(list.split(', ').map((pair) => pair.split(' ') as [string, string]));

/** In maths. Letters that look like Latin ones have no command, and differ by being italic. */
const GREEK = spellings(
  String.raw`α \alpha, β \beta, γ \gamma, δ \delta, ε \varepsilon, ζ \zeta, η \eta, θ \theta, ι \iota, κ \kappa, ` +
    String.raw`λ \lambda, μ \mu, ν \nu, ξ \xi, ο o, π \pi, ρ \rho, ς \varsigma, σ \sigma, τ \tau, υ \upsilon, ` +
    String.raw`φ \varphi, χ \chi, ψ \psi, ω \omega, Α A, Β B, Γ \Gamma, Δ \Delta, Ε E, Ζ Z, Η H, Θ \Theta, Ι I, Κ K, ` +
    String.raw`Λ \Lambda, Μ M, Ν N, Ξ \Xi, Ο O, Π \Pi, Ρ P, Σ \Sigma, Τ T, Υ \Upsilon, Φ \Phi, Χ X, Ψ \Psi, Ω \Omega`,
);

/** ISO 9, which gives each letter a spelling of its own. */
const CYRILLIC = spellings(
  'а a, б b, в v, г g, ґ g\u0300, д d, е e, ё ë, є ê, ж ž, з z, и i, і ì, ї ï, й j, к k, л l, м m, н n, о o, п p, ' +
    'р r, с s, т t, у u, ў ŭ, ф f, х h, ц c, ч č, ш š, щ ŝ, ъ ”, ы y, ь ’, э è, ю û, я â',
);

/** Each accent's command in text, and in maths, which can put it on any box. */
const ABOVE: Record<string, [text: string, maths?: string]> = {
  '\u0300': ['`', 'grave'],
  '\u0301': ["'", 'acute'],
  '\u0302': ['^', 'hat'],
  '\u0303': ['~', 'tilde'],
  '\u0304': ['=', 'bar'],
  '\u0306': ['u', 'breve'],
  '\u0307': ['.', 'dot'],
  '\u0308': ['"', 'ddot'],
  '\u030A': ['r', 'mathring'],
  '\u030B': ['H'],
  '\u030C': ['v', 'check'],
};
const BELOW: Record<string, string> = {
  '\u0323': 'd',
  '\u0326': 'textcommabelow',
  '\u0327': 'c',
  '\u0331': 'b',
};
/** The hook, the horn and the ogonek, which the default fonts lack, are built from other marks. */
const ATTACHED: Record<string, string> = {
  '\u0309': '\\makebox[0pt][r]{\\raisebox{1.3ex}{\\scalebox{.5}{?}}\\,}',
  '\u031B': "\\makebox[.1em][r]{\\raisebox{-.3ex}{'}}",
  '\u0328': '\\makebox[0pt][r]{\\reflectbox{\\c{}}}',
};

function withAccents(base: string, marks: readonly string[]): string | undefined {
  if (!marks.every((mark) => ABOVE[mark] ?? BELOW[mark] ?? ATTACHED[mark])) return undefined;
  const above = marks.flatMap((mark) => (ABOVE[mark] ? [ABOVE[mark]] : []));
  const greek = GREEK.get(base);
  if (greek) {
    if (above.length < marks.length || above.some(([, maths]) => !maths)) return undefined;
    return `$${above.reduce((inner, [, maths]) => `\\${maths}{${inner}}`, greek)}$`;
  }
  const [first, ...stacked] = above;
  if (!/^[A-Za-z]$/.test(base) || stacked.some(([, maths]) => !maths)) return undefined;
  let letter = first ? `\\${first[0]}{${/[ij]/.test(base) ? `\\${base}` : base}}` : base;
  for (const [, maths] of stacked) letter = `$\\${maths}{\\mbox{${letter}}}$`;
  for (const mark of marks) if (BELOW[mark]) letter = `\\${BELOW[mark]}{${letter}}`;
  return letter + marks.map((mark) => ATTACHED[mark] ?? '').join('');
}

/** A character with its combining marks, if pdflatex can show it. */
function latexLetter(letter: string): string | undefined {
  if (LATEX[letter]) return LATEX[letter];
  if (/^[ -~]$/.test(letter)) return letter;
  const lower = letter.toLowerCase();
  const spelt = CYRILLIC.get(lower);
  if (spelt) {
    const cased = lower === letter ? spelt : spelt.toUpperCase();
    // The hard and soft signs have no capitals in Latin letters.
    return lower !== letter && cased === spelt ? undefined : `\\textsl{${latexLetter(cased)}}`;
  }
  const [base, ...marks] = letter.normalize('NFD');
  return withAccents(base!, marks);
}

/** Splits a text into what pdflatex can show, with its LaTeX, and runs of what it can't. */
function latexPieces(text: string): { source: string; latex?: string }[] {
  const pieces: { source: string; latex?: string }[] = [];
  for (const [source] of oneLine(text)
    .normalize('NFC')
    .matchAll(/.\p{M}{0,4}/gu)) {
    const [latex, last] = [latexLetter(source), pieces.at(-1)];
    if (latex === undefined && last && last.latex === undefined) last.source += source;
    else pieces.push({ source, latex });
  }
  return pieces;
}

function codePoints(text: string): string {
  const hex = (character: string): string =>
    character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
  return `[U+${[...text].map(hex).join(' ')}]`;
}

/** ASCII that pdflatex compiles with its default fonts. Characters that they can't show become their code points. */
export function escapeLatex(text: string): string {
  return latexPieces(text)
    .map(({ source, latex = `{\\scriptsize${codePoints(source)}}` }, at, pieces) =>
      // TeX would join two of these into a dash, a quotation mark or one space.
      /^[-' ]$/.test(source) && pieces[at + 1]?.source === source ? `${latex}{}` : latex,
    )
    .join('');
}

/** Comments that say what the code points in the LaTeX of `texts` stand for. */
export function latexGlossary(texts: readonly string[]): string[] {
  const unshown = texts.flatMap(latexPieces).filter(({ latex }) => latex === undefined);
  return [...new Set(unshown.map(({ source }) => `% ${codePoints(source)} is ${source}`))];
}
