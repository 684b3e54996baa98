import { UserError } from '../../core/errors.ts';
import { describeChanges, regrade as regradeLog } from '../../eval/regrade.ts';
import type { Answer } from '../../grading/answers/read.ts';
import type { Judge } from '../../grading/grade-text.ts';
import { engineJudge } from '../../grading/judge.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { JUDGE_ROUTE } from '../../share/site.ts';
import { currentLab } from '../host.ts';
import { inTurn, type JobContext } from '../job.ts';
import { logPath, logSource, studyIn } from '../log-files.ts';
import { fetchOffers } from '../public-file.ts';

/** The model in this page, or the judge that `serve` was started with. */
export type JudgeChoice = 'none' | 'model' | 'companion';

const CONCURRENCY = 4;

/** Undefined where the site lends none. */
export async function companionJudgeName(site: string): Promise<string | undefined> {
  return (await fetchOffers(site)).judge;
}

async function companionJudge(site: string): Promise<Judge> {
  const failed = (message: string): UserError => new UserError('judge-failed', message);
  const name = await companionJudgeName(site);
  if (name === undefined)
    throw failed('The companion has no judge. Start it with “thinktwice serve --judge”.');
  return {
    name,
    async read(reply, signal) {
      const request = { method: 'POST', body: JSON.stringify(reply), signal };
      const response = await fetch(new URL(JUDGE_ROUTE, site), request).catch(() => {
        signal?.throwIfAborted();
        throw failed('The companion does not answer.');
      });
      const { answer, error } = (await response.json().catch(() => ({}))) as {
        answer?: Answer | null;
        error?: string;
      };
      if (answer === undefined) throw failed(error ?? `The companion answered with HTTP ${response.status}.`);
      return answer;
    },
  };
}

/** Writes a new log beside the old one. The same request again resumes it. */
export function regrade(
  { path, judge: choice, site }: { path: string; judge: JudgeChoice; site: string },
  watch: JobContext,
): Promise<{ path: string; notes: string[] }> {
  return inTurn(async () => {
    const store = await opfsStore();
    const source = await logSource(store, path);
    const opened = await studyIn(source);
    const notes = new Set<string>();
    const judge =
      choice === 'companion'
        ? await companionJudge(site)
        : choice === 'model'
          ? engineJudge(currentLab().engine, (note) => notes.add(note))
          : undefined;
    const identity = { regraded: path, size: source.size, judge: judge?.name };
    const out = await logPath(store, opened.study.header.dataset.name, identity);
    const { changes } = await regradeLog(opened, store, out, { ...watch, judge, concurrency: CONCURRENCY });
    watch.signal.throwIfAborted();
    return { path: out, notes: [`Regraded into a new log. ${describeChanges(changes).join(' ')}`, ...notes] };
  });
}
