import { analyse } from 'chardet';
import { UserError } from '../../core/errors.ts';
import { quoted } from './table.ts';

export interface DecodedText {
  /** With "\n" for every line end. */
  text: string;
  encoding: string;
  notes: string[];
}

const SAMPLE_BYTES = 2 ** 16;

const OTHER_FORMATS: [magic: string, advice: string][] = [
  ['PK\x03\x04', 'is a spreadsheet or a zip archive. Save the sheet as CSV, or unpack the archive.'],
  ['\xd0\xcf\x11\xe0', 'is an Office file. Save the sheet as CSV.'],
  ['%PDF-', 'is a PDF. Save the questions as CSV or JSON.'],
  ['ARROW1', 'is an Arrow file. Save it as Parquet.'],
  ['\xff\xff\xff\xff', 'is an Arrow file. Save it as Parquet.'],
  ['\xff\xfe\0\0', 'is UTF-32 text. Save it as UTF-8.'],
  ['\0\0\xfe\xff', 'is UTF-32 text. Save it as UTF-8.'],
  ['version https://git-lfs', 'is a Git LFS pointer, not the data. Run git lfs pull.'],
];

function decode(bytes: Uint8Array, encoding: string, fatal = true): string | undefined {
  const decoder = new TextDecoder(encoding, { fatal });
  try {
    // Without `stream`, some releases of Node take windows-1252 for Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}

function isKnownEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

function utf16Order(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zeros = (parity: number): number =>
    sample.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const [even, odd] = [zeros(0), zeros(1)];
  if (Math.abs(even - odd) < sample.length / 8 || sample.length === 0) return undefined;
  return odd > even ? 'utf-16le' : 'utf-16be';
}

function guessCodePage(bytes: Uint8Array): string | undefined {
  const start =
    bytes.lastIndexOf(
      0x0a,
      bytes.findIndex((byte) => byte > 0x7f),
    ) + 1;
  const sample = bytes.subarray(start, start + SAMPLE_BYTES);
  const western = decode(sample, 'windows-1252', false)!;
  // Latin scripts have an accent here and there; others have whole words of high bytes.
  const words = western.match(/[^\0-\x7f]{3,}(?:[@-~]?[^\0-\x7f]+)*/g) ?? [];
  const high = western.replace(/[\0-\x7f]+/g, '').length;
  const isLatin = words.join('').length < high / 2;
  const fits = isLatin
    ? /^(windows-125[024]|ISO-8859-[129])$/
    : /^(windows-125[1356]|ISO-8859-[78]|Shift_JIS|GB18030|Big5|EUC-..|KOI8-R)$/;
  const guess = analyse(sample).find(({ name, confidence }) => fits.test(name) && confidence >= 20)?.name;
  const WINDOWS: Record<string, string> = { 'ISO-8859-2': 'windows-1250', 'ISO-8859-7': 'windows-1253' };
  // A few accents are too little to tell one Latin code page from the commonest.
  if (isLatin && (high < 20 || !guess)) return 'windows-1252';
  return guess && new TextDecoder(WINDOWS[guess] ?? guess).encoding;
}

function decodeUnlabelled(name: string, bytes: Uint8Array): DecodedText {
  const encoding = utf16Order(bytes) ?? 'utf-8';
  const text = decode(bytes, encoding);
  if (text !== undefined) return { text, encoding, notes: [] };

  const lenient = decode(bytes, encoding, false)!;
  const line = lenient.slice(0, lenient.indexOf('\uFFFD')).split('\n').length;
  const sample = lenient.replace(/[\0-\x7f]+/g, '').slice(0, SAMPLE_BYTES);
  if (encoding !== 'utf-8' || sample.replaceAll('\uFFFD', '').length >= sample.length / 2) {
    throw new UserError(
      'damaged-file',
      `${name}, line ${line}: the text stops being valid ${encoding}. Save it again as UTF-8, or name its code page with --encoding.`,
    );
  }
  const guess = guessCodePage(bytes);
  const guessed = guess && decode(bytes, guess);
  if (!guessed) {
    throw new UserError(
      'bad-input',
      `${name}, line ${line}: the text is not UTF-8, and its code page can't be told. Name it with --encoding, such as windows-1251 or shift_jis.`,
    );
  }
  const example = quoted(
    /\S{0,20}[^\0-\x7f]\S{0,20}/.exec(guessed.slice(Math.max(0, guessed.search(/[^\0-\x7f]/) - 20)))?.[0],
  );
  return {
    text: guessed,
    encoding: guess,
    notes: [`Not UTF-8, so read as ${guess}. If ${example} looks wrong, pass --encoding.`],
  };
}

function decodeLabelled(name: string, bytes: Uint8Array, encoding: string): DecodedText {
  if (!isKnownEncoding(encoding)) {
    throw new UserError(
      'bad-input',
      `--encoding ${quoted(encoding)} is unknown. Give a name such as utf-8, windows-1251 or shift_jis.`,
    );
  }
  const text = decode(bytes, encoding);
  if (text === undefined)
    throw new UserError('bad-input', `${name} is not valid ${encoding}. Check --encoding.`);
  return { text, encoding, notes: [] };
}

/** Text as editors and spreadsheets save it, in any of their encodings and line ends. */
export function decodeText(name: string, bytes: Uint8Array, encoding?: string): DecodedText {
  const head = String.fromCharCode(...bytes.subarray(0, 32));
  const advice = OTHER_FORMATS.find(([magic]) => head.startsWith(magic))?.[1];
  if (advice) throw new UserError('bad-input', `${name} ${advice}`);
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const controls = sample.filter((byte) => byte < 0x09 || (byte > 0x0d && byte < 0x1a)).length;
  if (!encoding && !utf16Order(bytes) && controls > Math.max(2, sample.length / 50)) {
    throw new UserError(
      'bad-input',
      `${name} is not text. Give JSON, JSONL, CSV, TSV or Parquet, plain or gzipped.`,
    );
  }
  const decoded = encoding ? decodeLabelled(name, bytes, encoding) : decodeUnlabelled(name, bytes);
  return {
    ...decoded,
    text: decoded.text.replace(/\r+\n?/g, (ends) => (ends.endsWith('\n') ? '\n' : '\n'.repeat(ends.length))),
  };
}
