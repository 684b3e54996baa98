/** Races `evaluate` against a bare client on one real server: npx tsx scripts/vllm/bench-throughput.ts URL [ROUNDS] */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { range } from 'd3-array';
import { open, readLogs } from '../../src/library/index.ts';
import { freshQuestions } from './questions.ts';

const [IN_FLIGHT, QUESTIONS, MAX_TOKENS] = [32, 64, 48];
const [url = '', rounds = '3'] = process.argv.slice(2);
const lab = await open({ server: url, serverRequests: IN_FLIGHT });
const folder = await mkdtemp(path.join(tmpdir(), 'thinktwice-bench-'));

async function ours(out: string): Promise<{ seconds: number; prompts: number[][] }> {
  const start = performance.now();
  await lab.evaluate(freshQuestions(QUESTIONS), { maxTokens: MAX_TOKENS, out });
  const seconds = (performance.now() - start) / 1000;
  const prompts = [];
  for await (const { promptIds } of (await readLogs(out))[0]!.runs()) prompts.push(promptIds);
  return { seconds, prompts };
}

/** It asks for no stream and no log-probabilities, and has a prefix cache of its own. */
async function bare(prompts: number[][]): Promise<{ seconds: number; tokens: number }> {
  const [start, pending] = [performance.now(), prompts.values()];
  const asked = {
    model: lab.engine.info.server!.model,
    max_tokens: MAX_TOKENS,
    temperature: 0,
    cache_salt: 'bare',
  };
  const headers = { 'Content-Type': 'application/json', Authorization: `Bearer ${process.env.VLLM_API_KEY}` };
  let tokens = 0;
  async function lane(): Promise<void> {
    for (const prompt of pending) {
      const body = JSON.stringify({ ...asked, prompt });
      const reply = await fetch(`${url}/v1/completions`, { method: 'POST', headers, body });
      const { usage } = (await reply.json()) as { usage: { completion_tokens: number } };
      tokens += usage.completion_tokens;
    }
  }
  await Promise.all(range(IN_FLIGHT).map(lane));
  return { seconds: (performance.now() - start) / 1000, tokens };
}

for (const round of range(Number(rounds))) {
  const { seconds, prompts } = await ours(path.join(folder, `${round}.jsonl`));
  // Both are greedy on equal prompts, so they write the same tokens.
  const { tokens, seconds: theirs } = await bare(prompts);
  const rate = (time: number): string => (tokens / time).toFixed(1);
  console.log(
    `${tokens} tokens: ours ${rate(seconds)}/s, bare ${rate(theirs)}/s, ${((100 * theirs) / seconds).toFixed(0)}%`,
  );
}
await lab.close();
await rm(folder, { recursive: true });
