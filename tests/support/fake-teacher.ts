import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Seen {
  /** Counted from 1. */
  number: number;
  question: string;
  prompt: string;
  body: Record<string, unknown>;
  headers: IncomingHttpHeaders;
}

/** "drop" closes the connection without a word. */
export type Answer = { status?: number; headers?: Record<string, string>; body: unknown } | 'drop';
export type Script = (seen: Seen) => Answer | undefined | Promise<Answer | undefined>;

export const partsFor = (question: string): Record<'draft' | 'critique' | 'refined_answer', string> => ({
  draft: `A first try at ${question}`,
  critique: 'The second step forgets to carry the ten.',
  refined_answer: `A mended reply to ${question}`,
});

export function completion(content: unknown, { finish = 'stop', message = {}, read = 200 } = {}): Answer {
  const text = content === null || typeof content === 'string' ? content : JSON.stringify(content);
  const choices = [{ finish_reason: finish, message: { role: 'assistant', content: text, ...message } }];
  return { body: { choices, usage: { prompt_tokens: read, completion_tokens: 50 } } };
}

export function failure(status: number, error: object, headers?: Record<string, string>): Answer {
  return { status, headers, body: { error } };
}

/** An OpenAI-compatible server on loopback. Where `script` gives nothing, it sends a good trace. */
export async function startFakeTeacher(
  script: Script = () => undefined,
): Promise<{ url: string; close(): void }> {
  let number = 0;
  async function answerTo(
    url: string | undefined,
    headers: IncomingHttpHeaders,
    text: string,
  ): Promise<Answer> {
    if (url === '/v1/models') return { body: { data: [{ id: 'fake' }] } };
    if (url !== '/v1/chat/completions') return failure(404, { message: 'Not found' });
    const body = JSON.parse(text) as { messages: { content: string }[] };
    const prompt = body.messages[0]!.content;
    const question = /<request>\n(.*)\n<\/request>/s.exec(prompt)?.[1] ?? prompt;
    return (
      (await script({ number: ++number, question, prompt, body, headers })) ?? completion(partsFor(question))
    );
  }
  const server = createServer((request, response) => {
    let text = '';
    request.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
    request.on('end', async () => {
      const answer = await answerTo(request.url, request.headers, text);
      if (answer === 'drop') return void request.socket.destroy();
      const { status = 200, headers, body } = answer;
      const isText = typeof body === 'string';
      response.writeHead(status, { 'content-type': isText ? 'text/html' : 'application/json', ...headers });
      response.end(isText ? body : JSON.stringify(body));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}
