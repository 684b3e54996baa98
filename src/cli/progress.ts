import { describeProgress, paceMeter, type Progress } from '../core/progress.ts';
import { oneLine } from '../report/escape.ts';
import { writeStyled } from './terminal.ts';

/** Shows progress on standard error: one line that updates on a terminal, a line now and then in a log. */
export function progressPrinter(): (progress: Progress) => void {
  const { stderr } = process;
  const interval = stderr.isTTY ? 100 : 5000;
  const pace = paceMeter();
  let shown = { label: '', time: 0 };
  return (progress) => {
    const line = oneLine(`${progress.label} ${describeProgress(progress, pace(progress))}`).trim();
    const finished = progress.done >= progress.total;
    if (!finished && progress.label === shown.label && Date.now() - shown.time < interval) return;
    shown = { label: progress.label, time: Date.now() };
    if (!stderr.isTTY) stderr.write(`${line}\n`);
    else writeStyled(stderr, finished ? `\r\x1b[K${line}\n` : `\r\x1b[K${line.slice(0, stderr.columns - 1)}`);
  };
}
