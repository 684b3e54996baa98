import { PassingError } from './retry.ts';

export interface Reply {
  status: number;
  headers: Headers;
  body: AsyncIterable<Uint8Array>;
}

export interface Ask {
  headers?: Record<string, string>;
  signal?: AbortSignal;
  silenceMs: number;
}

/** A GET whose connection ends with `use`. Losing it, or a silence, is a `PassingError`. */
export async function get<T>(url: string, ask: Ask, use: (reply: Reply) => Promise<T>): Promise<T> {
  const connection = new AbortController();
  const signal = AbortSignal.any([connection.signal, ...(ask.signal ? [ask.signal] : [])]);
  const { host } = new URL(url);

  async function hear<Value>(next: Promise<Value>, failure: string): Promise<Value> {
    const timer = setTimeout(() => connection.abort(), ask.silenceMs);
    try {
      return await next;
    } catch (error) {
      ask.signal?.throwIfAborted();
      // The error's own text can quote a header, and so the token.
      const code = ((error as Error).cause as { code?: string } | undefined)?.code;
      throw new PassingError(`${failure}${code ? ` (${code})` : ''}. Check the connection and try again.`);
    } finally {
      clearTimeout(timer);
    }
  }

  async function* read(response: Response): AsyncGenerator<Uint8Array> {
    const reader = response.body?.getReader();
    while (reader) {
      const { done, value } = await hear(reader.read(), `The download from ${host} was cut off`);
      if (done) return;
      yield value;
    }
  }

  try {
    // The browser's own cache would hold a model a second time.
    const request = fetch(url, { headers: ask.headers, signal, cache: 'no-store' });
    const response = await hear(request, `Can't reach ${host}`);
    return await use({ status: response.status, headers: response.headers, body: read(response) });
  } finally {
    connection.abort();
  }
}

/** Undefined where the body is not JSON, or is longer than any listing. */
export async function jsonOf({ body }: Reply): Promise<unknown> {
  const LONGEST = 2 ** 25;
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of body) {
    text += decoder.decode(chunk, { stream: true });
    if (text.length > LONGEST) return undefined;
  }
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
