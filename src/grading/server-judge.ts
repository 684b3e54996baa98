/** A judge behind an OpenAI-compatible URL. */
import { z } from 'zod';
import { messageOf, UserError } from '../core/errors.ts';
import { objectsIn } from '../io/chat-server/json-reply.ts';
import type { Endpoint } from '../io/chat-server/transport.ts';
import { RefusedPrompt } from '../io/chat-server/errors.ts';
import { onlyModelOf, openChatServer, type ChatServerOptions } from '../io/chat-server/client.ts';
import type { Judge, JudgedReply } from './grade-text.ts';
import { quoted } from '../core/values.ts';
import { type AskJudge, type Finding, judgeOf } from './judge.ts';

/** Far more than a finding needs, since hidden reasoning counts towards the cap. */
const MAX_TOKENS = 2048;
/** This many replies in a row without a finding mean that the judge is at fault, not the texts. */
const MOST_FAILURES = 8;

const PLAIN_REPLY: JudgedReply = {
  kind: 'choice',
  question: 'What colour is grass?',
  choices: ['green', 'red'],
  reply: 'Grass is green.',
};

const SCHEMA = {
  type: 'object',
  properties: { quote: { type: 'string' }, answer: { type: 'string' } },
  required: ['quote', 'answer'],
  additionalProperties: false,
} as const;
const findingSchema = z.object({
  quote: z.string().catch(''),
  answer: z.union([z.string(), z.number().transform(String), z.null().transform(() => 'none')]),
});

/** A server that ignores the schema may put thinking, a code fence or prose around the object. */
function findingIn(content: string): Finding | undefined {
  return [...objectsIn(content)].map((object) => findingSchema.safeParse(object).data).find(Boolean);
}

export async function serverJudge(
  address: Omit<Endpoint, 'role'>,
  { model: named, ...options }: Partial<Pick<ChatServerOptions, 'model' | 'onNote' | 'delaysMs'>> = {},
): Promise<Judge> {
  const endpoint: Endpoint = { ...address, role: 'judge' };
  const model = named ?? (await onlyModelOf(endpoint));
  const schema = { name: 'finding', schema: SCHEMA };
  const server = openChatServer({
    ...endpoint,
    ...options,
    model,
    schema,
    temperature: 0,
    maxTokens: MAX_TOKENS,
  });
  let failures = 0;

  /** A finding, or why there is none. */
  async function find(prompt: string, signal = new AbortController().signal): Promise<Finding | string> {
    try {
      const { content, refusal } = await server.ask(prompt, { stop: signal, drop: signal });
      return findingIn(content) ?? `It wrote ${quoted(refusal ?? content)}.`;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof RefusedPrompt) return `It refused (${error.message}).`;
      // Any other code would be logged as the failure of one question.
      throw new UserError('judge-failed', messageOf(error), { cause: error });
    }
  }

  const selfTest = judgeOf(model, async (prompt, _labels, signal) => {
    const found = await find(prompt, signal);
    if (typeof found !== 'string') return found;
    throw new UserError('judge-failed', `The judge gives no finding, even for a plain reply. ${found}`);
  });

  const ask: AskJudge = async (prompt, _labels, signal) => {
    const found = await find(prompt, signal);
    if (typeof found !== 'string') {
      failures = 0;
      return found;
    }
    // A logged grade outlives a resume, so the text is blamed only once the judge has shown that it works.
    await selfTest.read(PLAIN_REPLY, signal);
    if (++failures >= MOST_FAILURES)
      throw new UserError(
        'judge-failed',
        `The judge gave no finding for ${failures} replies in a row. ${found}`,
      );
    options.onNote?.(`A reply counts as no answer, since the judge gave no finding. ${found}`);
    return undefined;
  };
  return judgeOf(model, ask);
}
