/** The teacher: the meta-prompts that it is sent, and the JSON that it must reply with. */
import { z } from 'zod';
import { validate } from '../core/validate.ts';
import { type ChatServer, type ChatServerOptions, openChatServer } from '../io/chat-server/client.ts';
import { MAX_PROMPT_LENGTH } from '../prompting/prompts.ts';

const SLOT = '{question}';

const template = z
  .string()
  .max(MAX_PROMPT_LENGTH)
  .refine((text) => text.includes(SLOT), `it needs ${SLOT}`);
const metaPromptSchema = z.strictObject({ flawed: template, sound: template });
export type MetaPrompt = z.infer<typeof metaPromptSchema>;

// The keys are spelled out because several servers silently ignore a JSON schema.
const around = (draft: string, critique: string, answer: string): string =>
  `We are teaching a small model to check its own work, and need one worked example for the request below.

<request>
${SLOT}
</request>

Reply with a single JSON object and no other text. It has three strings, in this order:

"draft": ${draft}
"critique": ${critique}
"refined_answer": ${answer} It is read alone, so it does not mention the draft or the critique, and it keeps to any format that the request asks for.

Write all three in the language of the request.`;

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
export function resolveMetaPrompt(given: unknown, what: string): MetaPrompt {
  return { ...META_PROMPT, ...validate(metaPromptSchema.partial(), given, what) };
}

export const fillMetaPrompt = (prompt: MetaPrompt, question: string, sound: boolean): string =>
  prompt[sound ? 'sound' : 'flawed'].replaceAll(SLOT, () => question);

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
