import { legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { chardet } from 'jschardet';
import { UserError } from '../../core/errors.ts';
import type { Message } from '../../core/message.ts';
import { quoted } from '../../core/values.ts';

export interface DecodedText {
  /** With "\n" for every line end. */
  text: string;
  encoding: string;
  notes: Message[];
}

/** What editors and spreadsheets save in: the detector's name for each, and the decoder's. */
// prettier-ignore
const ENCODINGS: Record<string, string> = {
  ascii: 'utf-8', 'utf-8': 'utf-8', 'utf-16': 'utf-16', 'utf-16-le': 'utf-16le', 'utf-16-be': 'utf-16be',
  cp1250: 'windows-1250', cp1251: 'windows-1251', cp1252: 'windows-1252', cp1253: 'windows-1253',
  cp1254: 'windows-1254', cp1255: 'windows-1255', cp1256: 'windows-1256',
  cp932: 'shift_jis', cp949: 'euc-kr', gb18030: 'gb18030', big5hkscs: 'big5',
};
const DETECTION = { includeEncodings: Object.keys(ENCODINGS), compatNames: false, maxBytes: 2 ** 31 };

/** What a code page makes of a UTF-8 file in which a byte is damaged: "Ã©" for "é". */
const MISREAD_UTF8 = /\uFFFD|[ÂÃ][\xa0-\xbf]|â€/;

export function decodeText(name: string, bytes: Uint8Array, given?: string): DecodedText {
  if (given && !normalizeEncoding(given)) {
    throw new UserError(
      'bad-input',
      `--encoding ${quoted(given)} is unknown. Give a name such as utf-8, windows-1251 or shift_jis.`,
    );
  }
  const named = given ?? ENCODINGS[chardet.detect(bytes, DETECTION).encoding ?? ''];
  const text = legacyHookDecode(bytes, named).replace(/\r+\n?/g, (ends) =>
    ends.endsWith('\n') ? '\n' : '\n'.repeat(ends.length),
  );
  const isGuess = !given && named !== undefined && !named.startsWith('utf');
  // Some benchmarks hold U+FFFD in valid UTF-8.
  const faultAt = !given && named === 'utf-8' ? -1 : text.search(isGuess ? MISREAD_UTF8 : /\uFFFD/);
  if (faultAt >= 0) {
    const line = text.slice(0, faultAt).split('\n').length;
    const expected = isGuess ? 'in one encoding' : `valid ${named}`;
    const fault = named ? `, line ${line}: the text is not ${expected}` : ' is not text';
    throw new UserError('bad-input', [`${name}${fault}. `, { code: 'name-encoding' }, '.']);
  }
  const foreignAt = isGuess ? text.search(/[^\0-\x7f]/) : -1;
  const example = quoted(text.slice(Math.max(0, foreignAt - 10), foreignAt + 10));
  const note: Message = [
    `Not UTF-8, so read as ${named}. If ${example} looks wrong, `,
    { code: 'correct-encoding' },
    '.',
  ];
  return { text, encoding: named ?? 'utf-8', notes: foreignAt < 0 ? [] : [note] };
}
