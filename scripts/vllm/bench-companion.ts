/**
 * Times the built `eval` against a stand-in that answers at once, and gives its peak memory:
 * npx tsx scripts/vllm/bench-companion.ts [QUESTIONS] [MAX_TOKENS] [LIVE]
 * With LIVE, all but that many runs are copies that the job finds in its log, which fills it sooner.
 */
import { execFile } from 'node:child_process';
import { appendFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { range } from 'd3-array';
import { chunk } from 'es-toolkit/array';
import { openModelFiles } from '../../src/lab/node-models.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { startStandIn } from '../../tests/support/vllm-stand-in.ts';
import { freshQuestions } from './questions.ts';

const model = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const [count = '1000', maxTokens = '256', live] = process.argv.slice(2);
const checkpoint = await openCheckpoint((await openModelFiles({ model })).repository);
const chat = await checkpoint.openChat();

// Each word is followed by the next, round and round.
const words = [
  ...new Set(chat.encode(' Sheep graze on hills, and a farmer counts them slowly before the sun goes down.')),
];
const rows = range(words.length).map((at) => {
  const logps = new Float32Array(checkpoint.config!.vocabSize).fill(-20);
  for (const rank of range(5)) logps[words[(at + rank) % words.length]!] = -(rank + 1) * Math.LN2;
  return logps;
});
const standIn = await startStandIn({
  name: model,
  encode: (text) => chat.encodeRaw!(text),
  distributions: async ({ ids }, from) =>
    ids.slice(from).map((id) => rows[(words.indexOf(id) + 1) % rows.length]!),
});

const folder = await mkdtemp(path.join(tmpdir(), 'thinktwice-bench-'));
const [questions, out] = [path.join(folder, 'questions.json'), path.join(folder, 'log.jsonl')];
await writeFile(questions, JSON.stringify(freshQuestions(Number(count))));
const usageAtExit = `data:text/javascript,process.on('exit',()=>console.log(JSON.stringify(process.resourceUsage())))`;
const flags = ['--server', standIn.url, '--max-tokens', maxTokens, '--out', out];
const command = ['--import', usageAtExit, 'bin/thinktwice.js', 'eval', questions, ...flags];
const evaluate = (...more: string[]): Promise<{ stdout: string }> =>
  promisify(execFile)(process.execPath, [...command, ...more]);

/** Has the server fail after one run, and copies that run to the first `copies` questions. */
async function prefill(copies: number): Promise<void> {
  let asked = 0;
  standIn.behaviour.fault = (body) => (body.stop_token_ids && asked++ > 0 ? 'drop' : undefined);
  await evaluate('--concurrency', '1', '--server-wait', '0').catch(() => undefined);
  standIn.behaviour.fault = undefined;
  const run = JSON.parse((await readFile(out, 'utf8')).trim().split('\n').at(-1)!) as object;
  for (const some of chunk(range(1, copies), 1000))
    await appendFile(out, some.map((index) => `${JSON.stringify({ ...run, index })}\n`).join(''));
}

if (live) await prefill(Number(count) - Number(live));
const start = performance.now();
const { stdout } = await evaluate().finally(() => {
  standIn.close();
  return rm(folder, { recursive: true });
});
const seconds = (performance.now() - start) / 1000;
const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(
  stdout.trim().split('\n').at(-1)!,
) as NodeJS.ResourceUsage;
const { tokens, mostInFlight } = standIn.seen;
const rate = (time: number): number => Math.round(tokens / time);
console.log(`${count} runs, ${tokens} tokens, ${mostInFlight} requests in flight, ${seconds.toFixed(0)} s`);
console.log(
  `${rate(seconds)} tokens/s, and ${rate((userCPUTime + systemCPUTime) / 1e6)} for each second of the companion's CPU`,
);
console.log(`peak memory ${Math.round((maxRSS * 1024) / 1e6)} MB`);
