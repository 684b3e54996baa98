/** The jobs that measure what Δ does. */
import type { Call } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import type { Lab } from '../../methods/lab.ts';
import { resolveSettings } from '../../methods/settings.ts';
import { Session } from '../../prompting/session.ts';
import type { Effect } from '../../steering/effect.ts';
import { answerProbabilities, nextTokens, tokenShifts } from '../../steering/measure-effect.ts';
import type { JobContext } from '../job.ts';
import type { AskRequest } from './ask.ts';
import { labFor } from './branches.ts';

async function sessionFor(request: AskRequest, call: Call & { signal: AbortSignal }): Promise<Session<Lab>> {
  const lab = await labFor(request, call.signal);
  return new Session(lab, request.question, resolveSettings(request.settings, lab.engine.info, lab), call);
}

/** One of many readings, so it waits for the answers that are being written. */
export async function weighAnswers(
  request: AskRequest & { answers: string[]; isRandom: boolean },
  { signal }: JobContext,
): Promise<number[]> {
  const session = await sessionFor(request, { signal, priority: 'background' });
  return answerProbabilities(session, request.answers, request.isRandom);
}

/** `text` is the vanilla answer on screen. `at` is the token whose place the next tokens are read at. */
export async function weighTokens(
  request: AskRequest & { text: string; at: number; needsShifts: boolean },
  { signal }: JobContext,
): Promise<Pick<Effect, 'shifts' | 'next'>> {
  const session = await sessionFor(request, { signal });
  const vanilla = await session.generate(session.opening());
  if (vanilla.phase.text !== request.text)
    throw new UserError(
      'bad-input',
      'This device writes the vanilla answer differently. Run the question here.',
    );
  return {
    ...(request.needsShifts && { shifts: await tokenShifts(session, vanilla) }),
    ...(session.lab.engine.distributions && { next: await nextTokens(session, vanilla, request.at) }),
  };
}
