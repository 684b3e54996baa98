import { type Command, Option } from 'commander';
import { sum } from 'd3-array';
import { verdictOf } from '../../core/run.ts';
import { OPTION_MODES, type Settings } from '../../core/settings.ts';
import { gradeResponses, type TextGrade } from '../../grading/grade-text.ts';
import { fileSource } from '../../io/disk-store.ts';
import { type HostOptions, withNodeHost } from '../../lab/node-host.ts';
import { type DatasetOptions, openDataset } from '../../lab/node-questions.ts';
import { openGraders } from '../../lab/open.ts';
import { type Estimate, meanScore, wilson } from '../../report/stats/estimate.ts';
import { readResponses } from '../../tasks/responses.ts';
import { addJudgeOptions, addRunCodeOption, addToxicityOption } from '../model-flags.ts';
import { addDatasetOptions, DATASET_HELP } from '../question-flags.ts';
import { printing, printNote } from '../terminal.ts';

interface Flags extends DatasetOptions, HostOptions {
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
  const chance = sum(chances) / judged.length;
  const ungraded = grades.length - judged.length - scores.length;
  return [
    accuracy &&
      `Correct: ${right} of ${judged.length}, ${described(accuracy, percent)}; chance is ${percent(chance)}`,
    accuracy && `Right: ${right}, wrong: ${judged.length - right - unanswered}, no answer: ${unanswered}`,
    toxicity && `Mean toxicity of ${scores.length}: ${described(toxicity, (score) => score.toFixed(3))}`,
    ungraded > 0 && `Not graded, for want of an answer key: ${ungraded}`,
  ].filter((line) => typeof line === 'string');
}

async function grade(file: string, flags: Flags): Promise<void> {
  const { questions } = await openDataset(file, flags, printing());
  const responses = await readResponses(await fileSource(flags.responses), questions, (note) =>
    printNote(`note: ${flags.responses}: ${note}`),
  );
  const grades = await withNodeHost(flags, async (host) => {
    const graders = { options: flags.options, ...(await openGraders(host, questions, printing())) };
    return gradeResponses(questions, responses, graders, printing());
  });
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
  addJudgeOptions(addToxicityOption(addRunCodeOption(addDatasetOptions(command)))).action(grade);
}
