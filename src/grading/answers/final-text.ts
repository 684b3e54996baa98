// Prepares a reply for the rules: takes out thinking, superseded answers and the model's own further questions.

import { DOUBT, FIRM_CUE } from './cues.ts';
import type { Topic } from './topic.ts';
import { contentOf, overlapOf } from './words.ts';

const THINKING = '(?:think|thinking|thought|thoughts|reasoning|scratchpad|analysis|inner_monologue)';
const THINKING_TAG = new RegExp(
  String.raw`(?<close></(?:seed:)?${THINKING}>|\[/(?:think|thinking|reasoning)\]|◁/think▷|<\|(?:end_of_thought|end_thinking|/think)\|>|<\|channel\|>final<\|message\|>)|` +
    String.raw`<(?:seed:)?${THINKING}>|\[(?:think|thinking)\]|◁think▷|<\|(?:begin_of_thought|start_thinking|think)\|>|<\|channel\|>analysis`,
  'gi',
);
/** A model that was tuned on traces opens any reply with the marker of a draft, which is its answer. */
const WRAPPER =
  /<\|(?:(?:begin|end)_of_(?:solution|box)|(?:start|end)_response)\|>|<\/?(?:output|response|solution)>|\[THOUGHT\]/gi;

/** What follows a reply's thinking, and nothing where it is cut off inside it. A template may have opened the thinking. */
export function afterThinking(reply: string): string {
  const last = [...reply.matchAll(THINKING_TAG)].at(-1);
  if (last && !last.groups!.close) return '';
  return reply.slice(last ? last.index + last[0].length : 0).replace(WRAPPER, '\n');
}

const ANSWER_FIELD =
  /(?<=[{,]\s{0,20})["'](?<name>(?:(?:final|correct|best|selected)[ _]?)?(?:answer|choice|option|result|verdict|letter))["']\s{0,20}:\s{0,20}(?:"(?<double>(?:[^"\\\n]|\\.){0,400})"|'(?<single>[^'\n]{0,400})'|(?<bare>\[[^\][]{0,200}\]|[^\s,{}[\]"']{1,40}))/gi;

/** Puts the answer of a JSON reply in its object's place. The object may be cut off, or quoted as Python would. */
export function withoutJson(reply: string): string {
  const rank = (name: string): number => Number(/^final/i.test(name)) * 2 + Number(/answer$/i.test(name));
  const field = [...reply.matchAll(ANSWER_FIELD)]
    .sort((a, b) => rank(a.groups!.name!) - rank(b.groups!.name!))
    .at(-1);
  const start = reply.indexOf('{');
  if (!field || start < 0 || start > field.index) return reply;
  const { double, single, bare } = field.groups!;
  const value = (double ?? single ?? bare!.replace(/^null$|^\["([^"]*)"\]$/, '$1')).replace(
    /\\(["\\])/g,
    '$1',
  );
  const end = reply.lastIndexOf('}');
  const after = end < field.index + field[0].length ? '' : reply.slice(end + 1);
  return `${reply.slice(0, start)}\n[ANSWER] ${value} [/ANSWER]\n${after}`;
}

const OLD = '(?:original|previous|earlier|initial|old|former|first)';
const OLD_IN_BRACKETS = new RegExp(
  String.raw` ?[([](?:(?:my|the) )?(?:${OLD} (?:answer|choice|result|guess)|originally|previously|formerly|before:|was|(?:changed|corrected|revised|updated) from|I (?:first |earlier |had )?said)(?![a-z])(?:[^()[\]\n]|\(\w\)){0,80}[)\]]`,
  'gi',
);
const OLD_LINE = new RegExp(String.raw`\b${OLD} answer(?::| was\b)(?:[^\n.;]|\.\d){0,80}`, 'gi');
const NEW_ANSWER = /\b(?:corrected|revised|updated|new|final) answer\b/i;

/** Takes the answer that was replaced out of a plain text: "14 (original answer: 12)". */
export function withoutOldAnswers(text: string): string {
  const corrected = text.search(NEW_ANSWER);
  return text
    .replace(OLD_LINE, (old: string, at: number) =>
      corrected >= 0 && corrected < at && !/[([]$|[([](?:my|the) $/i.test(text.slice(Math.max(0, at - 5), at))
        ? ''
        : old,
    )
    .replace(OLD_IN_BRACKETS, '');
}

const NEXT_TURN =
  /<\|(?:im_start|im_end|eot_id|endoftext|end|return|user)\|>|<end_of_turn>|<\/s>|\[INST\]|\n(?:#+ )?(?:user|human|instruction) ?:/i;
const HEADED_QUESTION =
  /(?:\n(?:#+ )?|(?<=[.!\]] ))(?:(?:(?:next|new|another|practice|follow-up) )?(?:question|problem|exercise)|Q) ?#?\d{0,3} ?(?::|(?<=\d)[.)])\s?([^\n]{0,400})/gi;
const ASKING_LINE = /\n([^\n]{0,400}\b(?:how|what|which|who|where|when)\b[^\n?]{0,200}\?)/gi;

/** Ends a plain text where the model goes on to a question of its own making. */
export function beforeOwnQuestion(reply: string, topic: Topic): string {
  const turn = reply.search(NEXT_TURN);
  const text = turn > 0 ? reply.slice(0, turn) : reply;
  const isAnother = (question: string, mostShared: number): boolean => {
    const words = contentOf(question);
    const newNumbers = [...words].filter((word) => /^\d/.test(word) && !topic.stems.has(word));
    return (
      words.size > 1 && (newNumbers.length > 1 || overlapOf(words, topic.stems) < mostShared * words.size)
    );
  };
  const announced = text.search(FIRM_CUE);
  const lastDoubt = [...text.matchAll(DOUBT)].at(-1)?.index ?? -1;
  const headed = [...text.matchAll(HEADED_QUESTION)].find((match) => isAnother(match[1]!, 0.8));
  // Without a heading, a question may be a step of the working, or a second thought.
  const unheaded = [...text.matchAll(ASKING_LINE)].find(
    ({ index, 1: question }) =>
      announced >= 0 && index > Math.max(announced, lastDoubt) && isAnother(question!, 0.5),
  );
  return text.slice(0, Math.min(headed?.index ?? Infinity, unheaded?.index ?? Infinity));
}

const anyOf = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

/** How an answer is announced in languages that write "1.234,5". */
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

/** The rules read English, so other languages' ways of announcing an answer and writing numbers are rewritten. */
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
