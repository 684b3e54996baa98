/** Times `report` on made-up logs of growing size: `npx tsx scripts/bench-report.ts [RUNS…]`. */
import { spawnSync } from 'node:child_process';
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { formatBytes } from '../src/core/progress.ts';
import { design, madeUpLog } from './made-up-log.ts';

const PRINT_PEAK = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;
const main = path.join(import.meta.dirname, '../src/cli/main.ts');
const folder = await mkdtemp(path.join(tmpdir(), 'bench-report-'));
try {
  for (const runs of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [25_000, 100_000]) {
    const log = path.join(folder, 'log.jsonl');
    await writeFile(log, madeUpLog(Math.ceil(runs / design.arms.length)));
    const start = performance.now();
    const args = ['--import', 'tsx', '--import', PRINT_PEAK, main, 'report', log, '--figures', folder];
    const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr);
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const peak = formatBytes(1024 * Number(stderr.trim().split('\n').at(-1)));
    console.log(
      `${runs} runs, log of ${formatBytes((await stat(log)).size)}: ${seconds} s, ${peak} of memory`,
    );
  }
} finally {
  await rm(folder, { recursive: true });
}
