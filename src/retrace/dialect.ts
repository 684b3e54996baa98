/** The parameters on which OpenAI-compatible servers differ. */
import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions';

export interface Dialect {
  cap: 'max_tokens' | 'max_completion_tokens';
  temperature: boolean;
  format: 'json_schema' | 'json_object' | 'text';
}

/** `max_tokens` goes first: a server that dislikes it says so, while the newer name may be ignored silently. */
export const FIRST_DIALECT: Dialect = { cap: 'max_tokens', temperature: true, format: 'json_schema' };

export interface Sampling {
  temperature: number;
  maxTokens: number;
}

/** Strict mode wants a closed object, with every key required. */
export interface ReplySchema {
  name: string;
  schema: Record<string, unknown>;
}

export function parametersOf(
  { cap, temperature, format }: Dialect,
  sampling: Sampling,
  schema: ReplySchema,
): Partial<ChatCompletionCreateParamsNonStreaming> {
  return {
    [cap]: sampling.maxTokens,
    ...(temperature && { temperature: sampling.temperature }),
    ...(format === 'json_schema' && {
      response_format: { type: format, json_schema: { ...schema, strict: true } },
    }),
    ...(format === 'json_object' && { response_format: { type: format } }),
  };
}

/** Changes the one parameter that a server's complaint names. */
export function amend(
  sent: Dialect,
  complaint: string,
  role: string,
): { change: Partial<Dialect>; note: string } | undefined {
  const isTooLarge = /too large|at most|exceed|context/i.test(complaint);
  if (sent.cap === 'max_tokens' && /\bmax_tokens\b/.test(complaint) && !isTooLarge)
    return {
      change: { cap: 'max_completion_tokens' },
      note: `The ${role} takes max_completion_tokens, not max_tokens.`,
    };
  if (sent.temperature && /\btemperature\b/i.test(complaint))
    return { change: { temperature: false }, note: `The ${role} refuses a temperature, and uses its own.` };
  if (sent.format === 'text' || !/response_format|json_schema|json_object/.test(complaint)) return undefined;
  return sent.format === 'json_schema'
    ? {
        change: { format: 'json_object' },
        note: `The ${role} takes no JSON schema, so it is asked for any JSON.`,
      }
    : { change: { format: 'text' }, note: `The ${role} has no JSON mode, so only the prompt asks for JSON.` };
}
