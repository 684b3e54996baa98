/** Grades the labelled replies by the rules, and by `--judge` if one is named. Prints each disagreement, then the counts. */
import { Command } from 'commander';
import { addBackendOptions, addJudgeOptions } from '../src/cli/model-flags.ts';
import { printing } from '../src/cli/terminal.ts';
import { type HostOptions, nodeHost } from '../src/lab/node-host.ts';
import { compareWithLabel, labelledReplies } from './labelled-replies.ts';

const host = nodeHost(addJudgeOptions(addBackendOptions(new Command())).parse().opts<HostOptions>());
const judge = await host.judge(printing());
const counts = { agrees: 0, missed: 0, misread: 0, falselyRight: 0, judged: 0 };
for (const [line, label] of labelledReplies().entries()) {
  const { grade, agreement } = await compareWithLabel(label, judge);
  counts[agreement]++;
  if (grade.correct && label.verdict !== 'right') counts.falselyRight++;
  if (grade.source === 'judged') counts.judged++;
  if (agreement !== 'agrees')
    console.error(
      `line ${line + 1}, ${agreement}: ${label.answer} (${label.verdict}) was ${grade.source} as ${grade.answer}`,
    );
}
await host.dispose();
console.log(counts);
