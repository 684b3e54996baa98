import { type Command, Option } from 'commander';
import { UserError } from '../core/errors.ts';
import { engineJudge } from '../grading/judge.ts';
import { KEY_VARIABLE } from '../io/chat-server/errors.ts';
import type { Judge } from '../grading/grade-text.ts';
import { type ModelFlags, openEngine } from './engine.ts';
import { addOptionGroup } from './options.ts';
import { printNote } from './print.ts';

/** Without its scheme, a server's address would be looked up on the hub as a model. */
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:]+\]):\d+(\/|$)/i;

export interface JudgeFlags extends Pick<ModelFlags, 'backend' | 'threads'> {
  judge?: string;
  judgeModel?: string;
}

export interface OpenJudge extends Judge {
  dispose?(): Promise<void>;
}

export function addJudgeOptions(command: Command): Command {
  addOptionGroup(command, 'Judge:', [
    new Option(
      '--judge <model>',
      `reads the replies that the rules can't: a model as for --model, or an OpenAI-compatible URL (key: ${KEY_VARIABLE})`,
    ),
    new Option('--judge-model <name>', "the model at the judge's URL (default: the server's only one)"),
  ]);
  return command;
}

export async function openJudge({
  judge,
  judgeModel,
  backend,
  threads,
}: JudgeFlags): Promise<OpenJudge | undefined> {
  if (judge !== undefined && /^https?:/i.test(judge)) {
    const { serverJudge } = await import('../grading/server-judge.ts');
    return serverJudge(
      { url: judge, key: process.env[KEY_VARIABLE]?.trim() },
      { model: judgeModel, onNote: printNote },
    );
  }
  if (judge !== undefined && HOST_AND_PORT.test(judge))
    throw new UserError('bad-input', `--judge ${judge} looks like a server. Write it as http://${judge}.`);
  if (judgeModel !== undefined)
    throw new UserError(
      'bad-input',
      '--judge-model names a model on a server, so it needs --judge with an http or https URL.',
    );
  if (judge === undefined) return undefined;
  const engine = await openEngine({ model: judge, weights: 'q8', backend, threads });
  return { ...engineJudge(engine, printNote), dispose: () => engine.dispose() };
}
