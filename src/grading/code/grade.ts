import { UserError } from '../../core/errors.ts';
import type { Question } from '../../core/question.ts';
import type { Grade } from '../../core/run.ts';
import { extractSolution } from './extract.ts';
import { logicalLines, statementsOf } from './python-lines.ts';
import type { CodeRunner } from './runner.ts';

/** Legal only at the top of a file, and Python 3.14 postpones annotations without it. */
const FUTURE_IMPORT = /^from __future__ import .*$/gm;

/** Runs the solution in a response against the question's tests. The grade's answer is the code that ran. */
export async function gradeCode(
  question: Question,
  response: string,
  runCode: CodeRunner,
  signal?: AbortSignal,
): Promise<Pick<Grade, 'answer' | 'source' | 'correct' | 'detail'>> {
  if (!question.tests) throw new UserError('bad-input', `Question ${question.id} has no tests to run.`);
  const { entryPoint, code: tests } = question.tests;
  const prompt = question.question.trimEnd();
  const opening = statementsOf(logicalLines(prompt)).at(-1) ?? [];
  const indent = opening.find((line) => line.indent !== '')?.indent ?? '    ';

  const answer = extractSolution(response, entryPoint, indent);
  if (answer === null) {
    return {
      answer,
      source: 'missing',
      correct: false,
      detail: `The response has no code for ${entryPoint}.`,
    };
  }
  // The prompt stays for its imports and helpers; a whole function then replaces the one that it opens.
  const needsBody = opening.at(-1)?.text.endsWith(':') && !answer.startsWith(indent);
  const program = [
    needsBody ? `${prompt}\n${indent}pass` : prompt,
    answer.replace(FUTURE_IMPORT, ''),
    tests,
    `check(${entryPoint})\n`,
  ].join('\n');
  const { passed, detail } = await runCode(program, signal);
  return { answer, source: 'parsed', correct: passed, ...(detail !== undefined && { detail }) };
}
