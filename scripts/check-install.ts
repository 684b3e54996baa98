/**
 * Installs the last commit as users do, from a tarball and from a git address, and runs `serve`, `ask`, `train`
 * and the library on tiny models. Only the registry is in reach of install scripts, as behind a company's proxy.
 */
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { LISTING_FILE, type SiteListing } from '../src/share/site.ts';
import { npmCommand } from './setup.js';

const scratch = mkdtempSync(path.join(tmpdir(), 'thinktwice-install-'));
const clone = path.join(scratch, 'clone');
const fixture = (name: string): string => path.join(clone, 'tests', 'fixtures', name);

let refusals = 0;
const proxy = createServer().on('connect', (_request, socket) => {
  refusals++;
  socket.on('error', () => undefined).end('HTTP/1.1 403 Forbidden\r\n\r\n');
});
await once(proxy.listen(0, '127.0.0.1'), 'listening');

const env = {
  // What `npm run` sets would make these installs part of this project.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|ONNXRUNTIME_)/.test(name))),
  // The proxy of onnxruntime-node's install script.
  GLOBAL_AGENT_HTTP_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
  HF_HUB_OFFLINE: '1',
};

async function run(cwd: string, program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

async function step<T>(name: string, work: () => Promise<T>): Promise<T> {
  const start = Date.now();
  const result = await work();
  console.log(`ok  ${name} (${Math.round((Date.now() - start) / 1000)} s)`);
  return result;
}

async function checkServe(project: string, bin: string): Promise<void> {
  const server = spawn(process.execPath, [bin, 'serve', '--port', '0'], { cwd: project, env });
  try {
    const [first] = await Promise.race([once(server.stdout, 'data'), once(server, 'close')]);
    const site = String(first).trim();
    assert.match(site, /^http:/, 'serve printed no address');
    const { files } = (await (await fetch(site + LISTING_FILE)).json()) as SiteListing;
    for (const file of files) assert.ok((await fetch(site + file.path, { method: 'HEAD' })).ok, file.path);
  } finally {
    server.kill();
  }
}

async function checkInstall(name: string, source: string): Promise<void> {
  const project = path.join(scratch, name);
  mkdirSync(project);
  writeFileSync(path.join(project, 'package.json'), '{ "private": true }');
  await step(`${name}: npm install`, () => run(project, ...npmCommand(['install', source])));
  const installed = path.join(project, 'node_modules', 'thinktwice');
  const bin = path.join(installed, 'bin', 'thinktwice.js');
  const thinktwice = (...args: string[]): Promise<string> => run(project, process.execPath, [bin, ...args]);
  const model = ['--model', fixture('tiny-llama')];
  assert.ok(existsSync(path.join(project, 'node_modules', '.bin', 'thinktwice')));

  await step(`${name}: serve`, () => checkServe(project, bin));
  await step(`${name}: train sft`, async () => {
    const rows = [1, 2, 3, 4].map((n) => JSON.stringify({ question: `${n} + 1?`, answer: `${n + 1}` }));
    writeFileSync(path.join(project, 'sums.jsonl'), rows.join('\n'));
    await thinktwice('train', 'sft', 'sums.jsonl', ...model, '--target', 'answer', '--out', 'adapter');
  });
  await step(`${name}: ask, with that adapter, on the native backend`, async () => {
    const flags = ['--adapter', 'adapter', '--backend', 'cpu', '--method', 'vanilla', '--max-tokens', '4'];
    const { phases } = JSON.parse(await thinktwice('ask', 'Why?', ...model, ...flags, '--json'));
    assert.ok(phases[0].tokens.length > 0);
  });
  await step(`${name}: the library`, async () => {
    const program = `
      import { open } from 'thinktwice';
      const lab = await open({ model: process.argv[1] });
      console.log((await lab.ask('Why?', { method: 'wait', maxTokens: 4 })).phases.length);
      await lab.close();`;
    const flags = ['--input-type=module', '--eval', program, fixture('tiny-llama')];
    assert.equal((await run(project, process.execPath, flags)).trim(), '2');
  });
}

try {
  await run(scratch, 'git', ['clone', '--quiet', path.resolve(import.meta.dirname, '..'), clone]);
  await step('checkout: npm ci builds nothing, and asks only the registry', async () => {
    await run(clone, ...npmCommand(['ci']));
    assert.ok(!existsSync(path.join(clone, 'dist')));
    assert.equal(refusals, 0, 'Update npm to one that knows allowScripts.');
  });
  const tarball = await step('checkout: npm pack', () => run(clone, ...npmCommand(['pack'])));
  await checkInstall('tarball', path.join(clone, tarball.trim().split('\n').at(-1)!));
  await checkInstall('git', `git+${pathToFileURL(clone).href}`);
  console.log(`Requests to hosts other than the registry, all refused: ${refusals}.`);
  rmSync(scratch, { recursive: true, force: true });
} catch (error) {
  console.error(`The installs are kept in ${scratch}.`);
  throw error;
} finally {
  proxy.close();
}
