import type { Command } from 'commander';
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { parseJson, validate } from '../../core/validate.ts';
import { readStudies } from '../../eval/read.ts';
import { fileSource } from '../../io/disk-store.ts';
import { withOutputFile } from '../../io/output-file.ts';
import { openLogs } from '../../lab/node-logs.ts';
import { methodOf } from '../../methods/table.ts';
import {
  captionSchema,
  type Case,
  CASE_KINDS,
  checkCasesSize,
  describeOrigin,
  NOTHING_TO_MINE,
  writeCases,
} from '../../share/cases/case.ts';
import { type CasePick, DEFAULT_CASES_PER_KIND, mineCases } from '../../share/cases/mine.ts';
import { readCases } from '../../share/cases/store.ts';
import { unpackScene } from '../../share/snapshot.ts';
import { decodeText } from '../../tasks/rows/text.ts';
import { wholeDraft } from '../../utd/replay.ts';
import { parseCount } from '../flags.ts';
import { printNote } from '../terminal.ts';

interface Flags {
  out?: string;
  perKind?: number;
  picks?: string;
  json?: boolean;
}

const picksSchema = z.array(
  z.strictObject({
    kind: z.enum(CASE_KINDS),
    question: z.string(),
    layer: z.int().optional(),
    alpha: z.number().optional(),
    ...captionSchema.pick({ title: true, note: true }).partial().shape,
  }),
);

async function readPicks(file: string): Promise<CasePick[]> {
  const source = await fileSource(file);
  checkCasesSize(file, source.size);
  const { text } = decodeText(file, await source.read(0, source.size));
  return validate(picksSchema, parseJson(text, file), file);
}

function describeCase({ note, mined, snapshot }: Case): string {
  const { question, settings, runs } = unpackScene(snapshot);
  const run = runs[0]!;
  const plain = runs.slice(1).find(({ settings }) => methodOf(settings).baseline);
  const phases = [...(plain?.phases ?? []), wholeDraft(run)!, ...run.phases.slice(1)];
  return [
    `${mined!.kind} ${question.id}: ${question.question}`,
    `${note} ${describeOrigin(mined, settings)}`,
    ...phases.map(({ text }, at) => `  ${at + 1}. ${text.trim().replace(/\n+/g, '\n     ')}`),
  ].join('\n');
}

async function cases(logs: string[], { out, perKind, picks, json }: Flags): Promise<void> {
  const options = { perKind, picks: picks === undefined ? undefined : await readPicks(picks) };
  const sources = await openLogs(logs);
  const { cases, tally } = await mineCases(await readStudies(sources, printNote), options);
  if (tally.length === 0) throw new UserError('bad-input', NOTHING_TO_MINE);
  for (const { kind, runs, matches } of tally) printNote(`${kind}: ${matches} of ${runs} runs`);
  if (out !== undefined) {
    const own = { what: 'a file of cases', check: async (file: string) => readCases(await fileSource(file)) };
    await withOutputFile(out, own, (write) => write([new TextEncoder().encode(writeCases(cases))]));
    printNote(`Wrote ${out}. Import it in the page's Cases tab.`);
  }
  process.stdout.write(json ? writeCases(cases) : cases.map((item) => `${describeCase(item)}\n\n`).join(''));
}

export function register(program: Command): void {
  program
    .command('cases')
    .argument('<logs...>', 'of eval or sweep')
    .option('--out <file>', 'write the cases, for the page to open')
    .option('--per-kind <n>', `cases of each kind (default: ${DEFAULT_CASES_PER_KIND})`, parseCount)
    .option(
      '--picks <file>',
      'keep only the cases that this JSON list names (see docs/how-to/show-a-case.md)',
    )
    .option('--json', 'print the cases as their file holds them')
    .action(cases);
}
