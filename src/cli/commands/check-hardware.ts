import { readFile } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import { checkHardware, type HardwareOptions } from '../../benchmark/hardware/check.ts';
import { describeStep, type HardwareReport } from '../../benchmark/hardware/report.ts';
import { MODEL_STEPS } from '../../benchmark/hardware/steps.ts';
import { parseJson, validate } from '../../core/validate.ts';
import { withOutputFile } from '../../io/output-file.ts';
import { listOf, numberFlag, oneOf } from '../flags.ts';

type Flags = Pick<HardwareOptions, 'backend' | 'minutes' | 'only' | 'spares'> & { out: string };

const parseMinutes = numberFlag('minutes above 0 and up to 1000', (value) => value > 0 && value <= 1000);
const reportSchema = z.object({ verdict: z.string(), lacks: z.array(z.string()) });
const earlierReport = {
  what: 'a report of the hardware check',
  check: async (file: string) => validate(reportSchema, parseJson(await readFile(file, 'utf8'), file), file),
};

function summaryOf({ verdict, adapter, lacks }: HardwareReport, out: string): string {
  return [
    adapter && `Adapter: ${adapter.name}${adapter.software ? ', in software and so no GPU' : ''}.`,
    lacks.length > 0 && `This machine lacks: ${lacks.join(', ')}.`,
    `Verdict: ${verdict}. The report is in ${out}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function register(program: Command): void {
  program
    .command('check-hardware')
    .addOption(new Option('--backend <name>', 'what to check').choices(['webgpu', 'cuda']).default('webgpu'))
    .option('--out <file>', 'where the JSON report goes', 'hardware-report.json')
    .option('--minutes <number>', 'the time limit', parseMinutes, 7.5)
    .option('--only <steps>', 'such as qwen3-q8,8B-q4', listOf(oneOf(MODEL_STEPS.map(({ name }) => name))))
    .addOption(new Option('--spares <folder>').hideHelp())
    .action(async ({ out, ...flags }: Flags) => {
      const stop = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
      const report = await withOutputFile(out, earlierReport, (write) =>
        checkHardware({
          ...flags,
          signal: stop.signal,
          save: (report) => write([Buffer.from(`${JSON.stringify(report, null, 2)}\n`)]),
          onStep: (result) => console.log(describeStep(result)),
        }),
      );
      console.log(summaryOf(report, out));
      const isSound = report.verdict !== 'failed' && report.steps.some(({ comparison }) => comparison);
      process.exitCode = isSound ? 0 : 1;
    });
}
