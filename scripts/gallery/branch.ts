/**
 * Branches each of the gallery's first questions once, as a click on a token does: at its answer's closest call, with
 * the runner-up. It prints, as a file of cases, those that end on another answer.
 *
 *   npx tsx scripts/gallery/branch.ts [QUESTIONS]
 */
import { maxIndex } from 'd3-array';
import { growBranch } from '../../src/branching/grow.ts';
import { rootKey } from '../../src/branching/tree.ts';
import { printing } from '../../src/cli/terminal.ts';
import type { Question } from '../../src/core/question.ts';
import { TOKEN_SIGNALS } from '../../src/core/run.ts';
import { nodeHost } from '../../src/lab/node-host.ts';
import { openDataset } from '../../src/lab/node-questions.ts';
import { prepareLab } from '../../src/lab/node-settings.ts';
import { runMethod } from '../../src/methods/run.ts';
import { type Case, writeCases } from '../../src/share/cases/case.ts';
import { snapshotOf } from '../../src/share/snapshot.ts';

const count = Number(process.argv[2] ?? 32);
const { questions } = await openDataset(`${import.meta.dirname}/questions.csv`, {});
const host = nodeHost({ model: 'HuggingFaceTB/SmolLM3-3B' });
const given = { thinking: 'off', temperature: 0, maxTokens: 256, belief: true } as const;
const lab = await prepareLab(host, given, [], printing());

async function branched(question: Question): Promise<Case | undefined> {
  const run = await runMethod(lab, question, lab.settings);
  const { model, settings, phases, grade } = run;
  const { tokens } = phases[0]!;
  const at = maxIndex(tokens, ({ margin }) => margin);
  const other = tokens[at]!.top![1]!;
  const fork = { at, token: other.id };
  const place = {
    question,
    settings,
    index: 0,
    path: [],
    before: [],
    tokens: tokens.map(({ text }) => text),
  };
  const grown = await growBranch(lab, place, fork);
  const answers = [grade!.answer, grown.grade!.answer];
  if (grown.grade!.cutOff || answers.includes(null) || answers[0] === answers[1]) return undefined;
  const name = `“${other.text.trim()}”`;
  const branches = [{ id: question.id, name, root: rootKey({ run, index: 0 }), fork, ...grown }];
  return {
    title: 'One other word, and another answer',
    note: `Token ${at + 1} is the closest call. With ${name} in place of “${tokens[at]!.text.trim()}”, the model gives another answer.`,
    snapshot: snapshotOf({ model, question, settings, runs: [run], branches, signals: TOKEN_SIGNALS }),
  };
}

const found = (await Promise.all(questions.slice(0, count).map(branched))).flatMap((item) => item ?? []);
await host.dispose();
const search = `Of ${count} questions that were branched in this way, ${found.length} changed.`;
process.stdout.write(writeCases(found.map((item) => ({ ...item, note: `${item.note} ${search}` }))));
