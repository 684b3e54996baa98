/** The teacher: the meta-prompts that it is sent, and the JSON that it must reply with. */
import { z } from 'zod';
import type { Question } from '../core/question.ts';
import { seededRandom } from '../core/random.ts';
import type { Settings } from '../core/settings.ts';
import { validate } from '../core/validate.ts';
import { type ChatServer, type ChatServerOptions, openChatServer } from '../io/chat-server/client.ts';
import { optionsOf } from '../prompting/pose.ts';
import { MAX_PROMPT_LENGTH } from '../prompting/prompts.ts';

const SLOT = '{question}';
const PICKS_SLOT = '{picks}';

const template = z
  .string()
  .max(MAX_PROMPT_LENGTH)
  .refine((text) => text.includes(SLOT), `it needs ${SLOT}`);
const metaPromptSchema = z.strictObject({ flawed: template, sound: template });
export type MetaPrompt = z.infer<typeof metaPromptSchema>;

// The keys are spelled out because several servers silently ignore a JSON schema.
// The request comes last, so that a server reads the rest once and takes it from its cache.
const around = (draft: string, critique: string, answer: string): string =>
  `We are teaching a small model to check its own work, and need one worked example for the request at the end of this message.

Reply with a single JSON object and no other text. It has three strings, in this order:

"draft": ${draft}
"critique": ${critique}
"refined_answer": ${answer} It is read alone, so it does not mention the draft or the critique.

The draft and the refined answer are each a whole reply to the request, in any format that it asks for. Write all three in the language of the request.

<request>
${SLOT}
</request>${PICKS_SLOT}`;

export const META_PROMPT: MetaPrompt = {
  flawed: around(
    'a confident first attempt with one subtle fault that a hurried reader would miss, such as a wrong detail, a slip in one step or an overlooked case. Nothing in it hints at the fault.',
    'a few sentences that point to the faulty claim or step and say why it fails. Remarks that would fit any answer, such as a wish for more detail, are of no use.',
    'the correct reply, with that fault repaired.',
  ),
  sound: around(
    'a first attempt that is fully correct.',
    'a few sentences that test the claim or step most likely to be wrong and say why it holds. Invent no fault. Praise that would fit any answer is of no use.',
    'the final reply, which reaches the same conclusion as the draft.',
  ),
};

/** The given meta-prompts, checked, and the defaults for the rest. */
export function resolveMetaPrompt(given: unknown, what: string, defaults = META_PROMPT): MetaPrompt {
  return { ...defaults, ...validate(metaPromptSchema.partial(), given, what) };
}

/** The options that a flawed draft and its refined answer are told to pick. */
export interface Picks {
  draft: string;
  answer: string;
}

/** Left to itself, a small teacher writes a right draft and invents its fault. */
export function picksFor(
  question: Question,
  settings: Pick<Settings, 'options' | 'seed'> & { metaPrompt: MetaPrompt },
): Picks | undefined {
  const { choices, answer: key } = question;
  const canTell =
    settings.metaPrompt.flawed.includes(PICKS_SLOT) && optionsOf(question, settings) !== 'hidden';
  if (!canTell || typeof key !== 'number') return undefined;
  const answer = choices[key]!;
  const wrong = choices.filter((choice) => choice !== answer);
  const draft = wrong[Math.floor(seededRandom('picks', settings.seed, question.id)() * wrong.length)];
  return draft === undefined ? undefined : { draft, answer };
}

const picksText = ({ draft, answer }: Picks): string =>
  `\n\nThe draft picks "${draft}" and gives a plausible reason. The critique says why that reason fails. The refined answer picks "${answer}" and gives the true reason.`;

/** Fills both slots in one pass, so that braces in a question stay text. */
export const fillMetaPrompt = (prompt: MetaPrompt, question: string, sound: boolean, picks?: Picks): string =>
  prompt[sound ? 'sound' : 'flawed'].replace(/\{(?:question|picks)\}/g, (slot) =>
    slot === SLOT ? question : picks ? picksText(picks) : '',
  );

const KEYS = ['draft', 'critique', 'refined_answer'];

const REPLY_SCHEMA = {
  type: 'object',
  properties: Object.fromEntries(KEYS.map((key) => [key, { type: 'string' }])),
  required: KEYS,
  additionalProperties: false,
};

export function openTeacher(options: Omit<ChatServerOptions, 'role' | 'schema'>): ChatServer {
  return openChatServer({ ...options, role: 'teacher', schema: { name: 'trace', schema: REPLY_SCHEMA } });
}
