// The rules read English. Of other languages they know how an answer is announced, and how numbers are written.

const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

/** Languages that write "1.234,5". */
const COMMA_CUE = anyOf(
  String.raw`(?:end)?(?:antwort|lösung|ergebnis)(?: (?:ist|lautet|beträgt|wäre)(?: also| daher| somit)?| ?:)`,
  String.raw`(?:réponse|résultat)(?: (?:correcte|finale?|exacte))?(?: est(?: donc)?| ?:)`,
  String.raw`(?:respuesta|resultado|opción)(?: (?:correcta|final))?(?: es| ?:)`,
  String.raw`(?:resposta|resultado|alternativa)(?: (?:correta|certa|final))?(?: é| ?:)`,
  String.raw`(?:risposta|risultato)(?: (?:corretta|giusta|esatta|finale))?(?: è| ?:)`,
  String.raw`antwoord(?: is| ?:)|svaret (?:är|er)|svar ?:|odpowiedź(?: to| brzmi| ?:)|(?:cevap|yanıt) ?:?`,
  String.raw`(?:ответ|відповідь)(?: ?[:—–]| -(?= ))?|jawaban(?:nya)?(?: adalah| ?:)|đáp án(?: đúng)?(?: là| ?:)`,
);
const POINT_CUE = anyOf(
  String.raw`(?:答案|正确选项|正確選項)(?:应该|應該|应|就)?(?:是|为|為|选|選|(?=不是)| ?:)|故选|答 ?:`,
  String.raw`(?:答え|正解|回答|解答)(?:は| ?:)|(?:정답|답)(?:은| ?:)`,
  String.raw`(?:उत्तर|जवाब)(?: है)? ?:?|(?:الإجابة|الجواب)(?: الصحيحة?)?(?: هي| هو| ?:)`,
);
const DENIAL = String.raw`(?<denial> ?(?:nicht|niet|non|не|inte|ikke|bukan)(?= [\p{L}\d(])|不是)?`;
const CUE = new RegExp(
  String.raw`(?:(?<!\p{L})(?<comma>${COMMA_CUE})(?!(?<=\p{L})\p{L})|${POINT_CUE})${DENIAL}(?: ?:)?(?: (?:der|die|das|le|la|el|il)(?= ))?`,
  'giu',
);
const POLITE_ENDING = /です|입니다|(?<= )है/g;
const GROUPED_NUMBER =
  /(?<![\d.,])(?:[1-9]\d{0,2}(?:\.\d{3}){1,6}(?:,\d{1,30})?|\d{1,30},\d{1,30})(?![.,]?\d)/g;

/** Rewrites a plain text's cues, and with them its numbers, as English has them. */
export function withEnglishCues(text: string): string {
  const usesComma = [...text.matchAll(CUE)].some(({ groups }) => groups!.comma);
  const cued = text
    .replace(CUE, (_cue, _comma, denial?: string) => ` answer is ${denial ? 'not ' : ''}`)
    .replace(POLITE_ENDING, '');
  const numbered = usesComma
    ? cued.replace(GROUPED_NUMBER, (digits) => digits.replaceAll('.', '').replace(',', '.'))
    : cued;
  return numbered.replace(/ {2,}/g, ' ').trim();
}
