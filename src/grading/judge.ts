/** A model as the judge of replies that the rules can't read. It is asked what a reply says, never what is right. */
import { chatIn } from '../core/chat.ts';
import type { Engine } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import { modelKey, modelLabel } from '../core/model-info.ts';
import { choiceLetter, letteredChoice } from '../core/question.ts';
import { turnOf, writeTurn } from '../prompting/turn.ts';
import { type Answer, readAnswer } from './answers/read.ts';
import { wordsOf } from './answers/words.ts';
import type { Judge, JudgedReply } from './grade-text.ts';

const NONE = 'none';
const FIELD_TOKENS = 48;

export interface Finding {
  /** The words in which the reply gives its answer. */
  quote: string;
  answer: string;
}

/** Puts the prompt to a model. `labels` are the answers that it may give, where the question has options. */
export type AskJudge = (
  prompt: string,
  labels: string[],
  signal?: AbortSignal,
) => Promise<Finding | undefined>;

function promptFor({ kind, question, choices, reply }: JudgedReply): string {
  const wanted =
    choices.length > 0
      ? 'the letter of the option that means the same as those words'
      : kind === 'number'
        ? 'that answer: a number in digits, a formula or a name'
        : 'that answer in a few words';
  return [
    'Below are a question and a reply that someone wrote. Report the answer that the reply finally gives, even if it is wrong. Do not answer the question yourself.',
    [`Question: ${question}`, ...choices.map((_, index) => letteredChoice(choices, index))].join('\n'),
    `<reply>\n${reply}\n</reply>`,
    'Write one JSON object with two fields. In "quote", copy from the reply, word for word, the few words that give its final answer. ' +
      `In "answer", put ${wanted}. Put "${NONE}" there if the reply gives no answer${choices.length > 0 ? ', or one that is not among the options' : ''}.`,
  ].join('\n\n');
}

function isQuoted(quote: string, reply: string): boolean {
  const [part, whole] = [quote, reply].map((text) =>
    wordsOf(text)
      .map((word) => word.text)
      .join(' '),
  );
  return part !== '' && ` ${whole} `.includes(` ${part} `);
}

function answerIn(asked: JudgedReply, { quote, answer }: Finding): Answer | null {
  // A judge that can't point at the words has answered the question itself.
  if (answer.trim().toLowerCase() === NONE || !isQuoted(quote, asked.reply)) return null;
  return readAnswer({ ...asked, id: '', answer: null }, `The answer is: ${answer}`);
}

export function judgeOf(name: string, ask: AskJudge): Judge {
  return {
    name,
    async read(asked, signal) {
      const labels =
        asked.choices.length > 0 ? [...asked.choices.map((_, index) => choiceLetter(index)), NONE] : [];
      const finding = await ask(promptFor(asked), labels, signal);
      return finding ? answerIn(asked, finding) : null;
    },
  };
}

/** A model in one of our engines. The JSON around its two fields is forced, since a small model can't keep to it. */
export function engineJudge(engine: Engine, onNote?: (note: string) => void): Judge {
  const { info } = engine;
  const chat = chatIn(engine.chat, 'off');
  const ask: AskJudge = async (prompt, labels, signal) => {
    const call = { signal, priority: 'background' } as const;
    const opening = chat.prompt([{ role: 'user', content: prompt }]);
    async function fieldAfter(forced: string): Promise<string> {
      const valueIn = (text: string): string[] => text.slice(forced.length).split(/["\n]/);
      const turn = turnOf(chat, 'answer', opening, forced);
      const { phase } = await writeTurn(engine, turn, {
        ...call,
        maxTokens: FIELD_TOKENS,
        onToken: ({ text }) => valueIn(text).length > 1,
      });
      return valueIn(phase.text)[0]!;
    }
    const quote = await fieldAfter('{"quote": "');
    const lead = `{"quote": "${quote}", "answer": "`;
    if (labels.length === 0) return { quote, answer: await fieldAfter(lead) };
    const { context } = turnOf(chat, 'answer', opening, lead);
    const logps = await engine.score(
      context,
      labels.map((label) => chat.encode(label)),
      call,
    );
    const scores = logps.map((tokens) => tokens.reduce((sum, logp) => sum + logp, 0));
    return { quote, answer: labels[scores.indexOf(Math.max(...scores))] ?? NONE };
  };
  return judgeOf(`${modelLabel(info)} ${info.weights} ${modelKey(info)}`, (...request) =>
    ask(...request).catch((error: unknown) => {
      if (!(error instanceof UserError && error.code === 'context-full')) throw error;
      onNote?.('A reply is too long for the judge, and counts as no answer.');
      return undefined;
    }),
  );
}
