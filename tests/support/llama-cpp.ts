import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openModelFiles } from '../../src/lab/node-models.ts';
import { diskStore } from '../../src/io/disk-store.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { writeGguf, type WrittenType } from '../../src/models/gguf/write.ts';
import { fixturePath } from './fixtures.ts';

/** The path of a GGUF of a hub model or folder, which is written into `folder` unless it is there. */
export async function ggufOf(model: string, type: WrittenType, folder: string) {
  const file = `${path.basename(model)}-${type}.gguf`;
  if (!existsSync(path.join(folder, file))) {
    const { describe, weights } = await openCheckpoint((await openModelFiles({ model })).repository);
    await diskStore(folder).write(file, writeGguf(model, await describe(), await weights.open(), type));
  }
  return path.join(folder, file);
}

export const tinyGguf = (folder: string) => ggufOf(fixturePath('tiny-llama'), 'F32', folder);

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Real llama.cpp, from the PATH, with an f32 cache. */
export async function startLlamaServer(gguf: string, args: string[] = []) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const fixed =
    `--host 127.0.0.1 --port ${port} -c 2048 -np 1 -t 1 -fa off -ctk f32 -ctv f32 --no-warmup`.split(' ');
  const child = spawn('llama-server', ['-m', gguf, ...fixed, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (text) => (log = (log + text).slice(-3000)));
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`llama-server stopped:\n${log}`);
    await sleep(30);
  }
  async function post(route: string, body: object) {
    const response = await fetch(url + route, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  return {
    url,
    post,
    tokenize: async (content: string): Promise<number[]> => (await post('/tokenize', { content })).tokens,
    /** The `count` likeliest tokens after `ids`, with their log-probabilities. */
    async next(ids: readonly number[], count: number): Promise<{ id: number; logprob: number }[]> {
      // The reply holds probabilities only for a token that is a whole character.
      const reply = await post('/completion', {
        prompt: ids,
        n_predict: 1,
        n_probs: count,
        grammar: 'root ::= "a"',
      });
      return reply.completion_probabilities[0].top_logprobs;
    },
    async close() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
