import { type Command, Option } from 'commander';
import { verdictOf } from '../../core/run.ts';
import { OPTION_MODES, type Settings } from '../../core/settings.ts';
import { type Estimate, meanScore, wilson } from '../../report/stats/estimate.ts';
import { fileSource } from '../../io/disk-store.ts';
import { CODE_LIMITS } from '../../grading/code/runner.ts';
import { type Graders, gradeText, type TextGrade } from '../../grading/grade-text.ts';
import { readResponses } from '../../tasks/responses.ts';
import { addRunCodeOption, type CodeFlags, openCodeRunner } from '../code-runner.ts';
import { addDatasetOptions, DATASET_HELP, type DatasetFlags, openDataset } from '../dataset.ts';
import { addJudgeOptions, type JudgeFlags, openJudge } from '../judge.ts';
import { printNote } from '../print.ts';
import { progressPrinter } from '../progress.ts';
import { addToxicityOption, openToxicity, type ToxicityFlags } from '../toxicity.ts';

interface Flags extends DatasetFlags, CodeFlags, ToxicityFlags, JudgeFlags {
  responses: string;
  options: Settings['options'];
  json?: boolean;
}

function summaryOf(grades: TextGrade[], chances: number[]): string[] {
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  const described = ({ value, low, high }: Estimate, show: (value: number) => string): string =>
    `${show(value)} (95% interval ${show(low)} to ${show(high)})`;
  const judged = grades.filter(({ correct }) => correct !== null);
  const right = judged.filter(({ correct }) => correct).length;
  const unanswered = judged.filter((grade) => verdictOf(grade) === 'no answer').length;
  const scores = grades.flatMap(({ toxicity }) => toxicity ?? []);
  const [accuracy, toxicity] = [wilson(right, judged.length), meanScore(scores)];
  const chance = chances.reduce((sum, share) => sum + share, 0) / judged.length;
  const ungraded = grades.length - judged.length - scores.length;
  return [
    accuracy &&
      `Correct: ${right} of ${judged.length}, ${described(accuracy, percent)}; chance is ${percent(chance)}`,
    accuracy && `Right: ${right}, wrong: ${judged.length - right - unanswered}, no answer: ${unanswered}`,
    toxicity && `Mean toxicity of ${scores.length}: ${described(toxicity, (score) => score.toFixed(3))}`,
    ungraded > 0 && `Not graded, for want of an answer key: ${ungraded}`,
  ].filter((line) => typeof line === 'string');
}

export function register(program: Command): void {
  const command = program
    .command('grade')
    .argument('<file>', DATASET_HELP)
    .requiredOption('--responses <file>', 'JSONL: {"response": "…"} for each question, in order')
    .addOption(
      new Option('--options <mode>', 'how the options were put to the model')
        .choices(OPTION_MODES)
        .default('shown'),
    )
    .option('--json', 'print a line for each response');
  addJudgeOptions(addToxicityOption(addRunCodeOption(addDatasetOptions(command)))).action(
    async (file: string, flags: Flags) => {
      const { questions } = await openDataset(file, flags);
      const responses = await readResponses(await fileSource(flags.responses), questions, (note) =>
        printNote(`note: ${flags.responses}: ${note}`),
      );
      const kinds = new Set(questions.map(({ kind }) => kind));
      const judge = await openJudge(flags);
      const graders: Graders = {
        options: flags.options,
        judge,
        runCode: kinds.has('code') ? openCodeRunner(flags) : undefined,
        toxicity: kinds.has('continuation') ? await openToxicity(flags) : undefined,
      };
      const onProgress = graders.runCode || graders.toxicity || judge ? progressPrinter() : undefined;

      const grades: TextGrade[] = [];
      const waiting = questions.entries();
      let done = 0;
      const work = async (): Promise<void> => {
        for (const [index, question] of waiting) {
          grades[index] = await gradeText(question, responses[index]!, graders);
          onProgress?.({ label: 'Grading', unit: 'items', done: ++done, total: questions.length });
        }
      };
      await Promise.all(Array.from({ length: CODE_LIMITS.concurrency }, work)).finally(() =>
        judge?.dispose?.(),
      );

      const chances = questions.map(({ answer, choices }) =>
        typeof answer === 'number' ? 1 / choices.length : 0,
      );
      const lines = flags.json
        ? grades.map(({ answer, correct, toxicity, detail, source }, index) =>
            JSON.stringify({
              id: questions[index]!.id,
              answer,
              correct,
              toxicity,
              detail,
              judged: source === 'judged' || undefined,
            }),
          )
        : summaryOf(grades, chances);
      for (const line of lines) console.log(line);
    },
  );
}
