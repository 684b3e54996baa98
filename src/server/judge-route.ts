/** Lends the page the judge that `serve` was started with. The page may reach no other host, and never sees a key. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { UserError } from '../core/errors.ts';
import { questionSchema } from '../core/question.ts';
import { parseJson, validate } from '../core/validate.ts';
import type { Judge } from '../grading/grade-text.ts';

const MAX_BODY_BYTES = 1e6;
const judgedSchema = questionSchema
  .pick({ kind: true, question: true, choices: true })
  .extend({ reply: questionSchema.shape.question });

export async function answerJudge(
  judge: Judge,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const send = (status: number, body: object): void =>
    void response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
    return send(413, {
      error: `A reply for the judge needs a stated length of at most ${MAX_BODY_BYTES} bytes.`,
    });
  const hungUp = new AbortController();
  response.on('close', () => hungUp.abort());
  try {
    const what = 'The request';
    const reply = validate(judgedSchema, parseJson(await text(request), what), what);
    send(200, { answer: await judge.read(reply, hungUp.signal) });
  } catch (error) {
    if (hungUp.signal.aborted) return;
    if (!(error instanceof UserError)) throw error;
    send(error.code === 'judge-failed' ? 502 : 400, { error: error.message });
  }
}
