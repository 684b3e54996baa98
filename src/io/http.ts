import { unlessAborted } from '../core/progress.ts';
import { TransientError } from './retry.ts';

export interface HttpResponse {
  status: number;
  headers: Headers;
  body: AsyncIterable<Uint8Array>;
}

export interface RequestOptions {
  method?: 'HEAD';
  headers?: Record<string, string>;
  signal?: AbortSignal;
  idleTimeoutMs: number;
}

/** A GET whose connection is closed when `use` settles. A lost or idle connection is a `TransientError`. */
export async function get<T>(
  url: string,
  options: RequestOptions,
  use: (response: HttpResponse) => Promise<T>,
): Promise<T> {
  const connection = new AbortController();
  const signal = AbortSignal.any([connection.signal, ...(options.signal ? [options.signal] : [])]);
  const { host } = new URL(url);

  async function withIdleTimeout<Value>(next: Promise<Value>, failure: string): Promise<Value> {
    const timer = setTimeout(() => connection.abort(), options.idleTimeoutMs);
    try {
      // In Node, a read never settles if its fetch is aborted after the last byte has arrived.
      return await unlessAborted(next, signal);
    } catch (error) {
      options.signal?.throwIfAborted();
      // The error's own text can quote a header, and so the token.
      const code = ((error as Error).cause as { code?: string } | undefined)?.code;
      throw new TransientError(`${failure}${code ? ` (${code})` : ''}. Check the connection and try again.`);
    } finally {
      clearTimeout(timer);
    }
  }

  async function* read(response: Response): AsyncGenerator<Uint8Array> {
    const reader = response.body?.getReader();
    while (reader) {
      const { done, value } = await withIdleTimeout(reader.read(), `The download from ${host} was cut off`);
      if (done) return;
      yield value;
    }
  }

  try {
    // The browser's own cache would hold a model a second time.
    const request = fetch(url, {
      method: options.method,
      headers: options.headers,
      signal,
      cache: 'no-store',
    });
    const response = await withIdleTimeout(request, `Can't reach ${host}`);
    return await use({ status: response.status, headers: response.headers, body: read(response) });
  } finally {
    connection.abort();
  }
}

/** A response's JSON. Undefined where the body is not JSON, or is longer than any file listing of the hub. */
export async function jsonOf({ body }: HttpResponse): Promise<unknown> {
  const MAX_LENGTH = 2 ** 25;
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of body) {
    text += decoder.decode(chunk, { stream: true });
    if (text.length > MAX_LENGTH) return undefined;
  }
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
