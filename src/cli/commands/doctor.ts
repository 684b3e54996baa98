import type { Command } from 'commander';
import { examine } from '../../lab/doctor.ts';
import { findPythonVersion } from '../../training/python.ts';

export function register(program: Command): void {
  program
    .command('doctor')
    .option('--json', 'print the findings as JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const findings = await examine(findPythonVersion());
      const lines = findings.map(
        ({ name, ok, detail }) => `${ok ? 'ok' : 'no'}  ${name.padEnd(17)} ${detail}`,
      );
      console.log(json ? JSON.stringify({ findings }) : lines.join('\n'));
    });
}
