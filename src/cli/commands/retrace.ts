import path from 'node:path';
import { type Command, Option } from 'commander';
import { UserError } from '../../core/errors.ts';
import { OPTION_MODES } from '../../core/settings.ts';
import { onlyModelOf } from '../../io/chat-server/client.ts';
import { KEY_VARIABLE } from '../../io/chat-server/errors.ts';
import { baseUrlOf } from '../../io/chat-server/transport.ts';
import { diskStore } from '../../io/disk-store.ts';
import { type CodeOptions, openCodeRunner } from '../../lab/node-host.ts';
import type { DatasetOptions } from '../../lab/node-questions.ts';
import { openMetaPrompt, openPrompts, openStudent } from '../../lab/retrace-inputs.ts';
import { DEFAULT_MODEL } from '../../models/catalog.ts';
import { oneLine } from '../../report/escape.ts';
import { DEFAULT_VALIDATION_SHARE } from '../../retrace/format.ts';
import { makeTraces } from '../../retrace/make-traces.ts';
import { readTraceEntries, readTraceHeader } from '../../retrace/read.ts';
import { surveyOf } from '../../retrace/sources.ts';
import { type StatisticsSection, statisticsTable, traceStatistics } from '../../retrace/statistics.ts';
import { openTeacher } from '../../retrace/teacher.ts';
import { estimateTraces, type RetraceEstimate, type RetracePlan } from '../../retrace/worklist.ts';
import { parseCount, parseNonNegative, parseShare } from '../flags.ts';
import { addConcurrencyOption, interruptible } from '../long-job.ts';
import { addRunCodeOption } from '../model-flags.ts';
import { addDatasetOptions, DATASET_HELP } from '../question-flags.ts';
import { printing, printNote } from '../terminal.ts';

interface RetraceFlags
  extends DatasetOptions, CodeOptions, Omit<RetracePlan['settings'], 'metaPrompt' | 'seed'> {
  teacher: string;
  teacherModel?: string;
  out: string;
  model?: string;
  prompts?: string;
  concurrency: number;
  maxRequests?: number;
  dryRun?: boolean;
  json?: boolean;
}

function tableText(sections: StatisticsSection[]): string {
  const width = Math.max(...sections.flatMap(({ rows }) => rows.map(([label]) => label.length)));
  const linesOf = ({ title, rows }: StatisticsSection): string[] => [
    oneLine(title),
    ...rows.map(([label, value]) => `  ${label.padEnd(width)}  ${oneLine(value)}`),
  ];
  return sections.map((section) => linesOf(section).join('\n')).join('\n\n');
}

function estimateText(estimate: RetraceEstimate): string {
  const count = (value: number): string => value.toLocaleString('en');
  const rows: StatisticsSection['rows'] = [
    ['Prompts done', count(estimate.finished)],
    ['Requests to make', count(estimate.requests)],
    ['Input tokens', `about ${count(estimate.inputTokens)}, ${estimate.inputBasis}`],
    ['Output tokens', `about ${count(estimate.outputTokens)}, ${estimate.outputBasis}`],
    ['Output tokens at most', count(estimate.mostOutputTokens)],
  ];
  return tableText([{ title: 'Dry run: nothing was sent or written', rows }]);
}

async function runRetrace(file: string, flags: RetraceFlags): Promise<void> {
  const { soundShare, validationShare, temperature, maxTokens, options, seed = 0, limit, shard } = flags;
  const { out, concurrency, maxRequests, dryRun, json } = flags;
  const endpoint = { url: baseUrlOf(flags.teacher, 'teacher'), key: process.env[KEY_VARIABLE]?.trim() };
  const [store, name] = [diskStore(path.dirname(out)), path.basename(out)];
  const begun = await store.open(name);
  // A header that can't be read is mended or refused when the log is opened.
  const logged = begun && (await readTraceHeader(begun).catch(() => undefined));
  const metaPrompt = await openMetaPrompt(flags.prompts, logged?.job?.metaPrompt);
  const source = await openPrompts(file, flags, printing());
  printNote(`Reading ${source.name}`);
  const survey = await surveyOf(source);
  const student = await openStudent(flags.model, printing());

  if (survey.kinds.has('choice') && student?.options && student.options !== options)
    printNote(
      `note: these traces have --options ${options}, but ${student.name} is asked with ${student.options} by default. Evaluate it with --options ${options}, or write a new log with --options ${student.options}.`,
    );
  const model =
    flags.teacherModel ??
    (dryRun ? (logged?.teacher ?? '') : await onlyModelOf({ ...endpoint, role: 'teacher' }));
  const settings = { metaPrompt, options, soundShare, validationShare, seed, temperature, maxTokens };
  const plan = { source, survey, teacher: model, settings, limit, shard };
  if (dryRun) {
    const estimate = await estimateTraces(store, name, plan, { chat: student?.chat, maxRequests });
    return console.log(json ? JSON.stringify(estimate) : estimateText(estimate));
  }

  const runCode = survey.kinds.has('code') ? openCodeRunner(flags) : undefined;
  const teacher = openTeacher({ ...endpoint, model, temperature, maxTokens, maxRequests, onNote: printNote });
  const resumes = `${flags.out} holds every finished prompt; the same command resumes it.`;
  const end = await interruptible((signal) => {
    signal.addEventListener('abort', () =>
      printNote('Waiting briefly for replies that are under way. Ctrl-C ends that.'),
    );
    return makeTraces(teacher, store, name, plan, { concurrency, runCode, signal, ...printing() });
  }).catch(async (error: unknown) => {
    if (teacher.requests > 0 && error instanceof UserError && (await store.open(name))) printNote(resumes);
    throw error;
  });
  if (end === 'stopped') return printNote(`Stopped. ${resumes}`);
  if (end === 'capped') printNote(`Stopped at --max-requests ${maxRequests}. ${resumes}`);

  const log = await store.open(name);
  const statistics = await traceStatistics(log ? readTraceEntries(log) : [], { chat: student?.chat });
  const about = { header: { teacher: model, source: source.name }, tokenizer: student?.name };
  console.log(
    json
      ? JSON.stringify({
          end,
          requests: teacher.requests,
          ...about.header,
          tokenizer: about.tokenizer,
          ...statistics,
        })
      : tableText(statisticsTable(statistics, about)),
  );
  if (end === 'incomplete')
    throw new UserError(
      'download-failed',
      'Some prompts got no reply. The same command asks for just those.',
    );
  if (end === 'finished' && log && statistics.traces === 0)
    throw new UserError('bad-input', `Every reply was rejected. Each line of ${flags.out} says why.`);
}

export function register(program: Command): void {
  const command = program
    .command('retrace')
    .argument('<file>', `OpenOrca rows, a .txt with a prompt a line, or a dataset: ${DATASET_HELP}`)
    .requiredOption('--teacher <url>', `an OpenAI-compatible endpoint; its key is read from ${KEY_VARIABLE}`)
    .option('--teacher-model <name>', "the teacher (default: the server's only model)")
    .requiredOption('--out <log>', 'the trace log to write, or to resume')
    .option('--sound-share <share>', 'share of prompts that get a correct draft', parseShare, 0)
    .option('--validation-share <share>', 'share of traces held out', parseShare, DEFAULT_VALIDATION_SHARE)
    .option('--temperature <t>', "the teacher's", parseNonNegative, 0.7)
    .option('--max-tokens <n>', 'for a whole reply, hidden reasoning included', parseCount, 2048)
    .addOption(new Option('--options <mode>', "a question's options").choices(OPTION_MODES).default('shown'))
    .option(
      '--prompts <file>',
      'JSON with your own meta-prompts, "flawed" and "sound", around {question} and any {picks}',
    )
    .option('--model <model>', `the student, whose tokenizer counts tokens (default: ${DEFAULT_MODEL})`)
    .option('--max-requests <n>', 'stop after this many requests, retries included', parseCount)
    .option('--dry-run', 'estimate requests and tokens, and send nothing')
    .option('--json', 'print JSON');
  for (const add of [addConcurrencyOption, addDatasetOptions, addRunCodeOption]) add(command);
  command.action(runRetrace);
}
