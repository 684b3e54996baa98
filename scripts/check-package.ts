/**
 * Packs the present build, installs it without its devDependencies, runs each of its examples on the tiny model,
 * and type-checks a user's program against its declarations. check-install.ts is the slow check of installing itself.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { npmCommand } from './setup.js';

const root = path.resolve(import.meta.dirname, '..');
const project = mkdtempSync(path.join(tmpdir(), 'thinktwice-package-'));
const inProject = (name: string): string => path.join(project, name);
const env = {
  // What `npm run` sets would make this install part of our project.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_'))),
  THINKTWICE_CACHE: inProject('cache'),
  HF_HUB_OFFLINE: '1',
};

function run(name: string, [program, args]: [string, string[]], cwd = project): string {
  const start = Date.now();
  try {
    const output = execFileSync(program, args, {
      cwd,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
      timeout: 300_000,
    });
    console.log(`ok  ${name} (${Math.round((Date.now() - start) / 1000)} s)`);
    return output;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout?: string };
    console.error(`no  ${name}\n${message}\n${stdout ?? ''}\nThe install is kept in ${project}.`);
    process.exit(1);
  }
}
const node = (...args: string[]): [string, string[]] => [process.execPath, args];

assert.ok(existsSync(path.join(root, 'dist', 'node')), 'Run npm run build first.');
const packed = run('npm pack', npmCommand(['pack', '--ignore-scripts', '--pack-destination', project]), root);
writeFileSync(inProject('package.json'), '{ "private": true, "type": "module" }');
// Our lock picks versions that npm has in its cache, and npm drops from it whatever the package does not need.
copyFileSync(path.join(root, 'package-lock.json'), inProject('package-lock.json'));
const quickly = ['--ignore-scripts', '--prefer-offline', '--omit=optional', '--no-audit', '--no-fund'];
run('npm install', npmCommand(['install', ...quickly, inProject(packed.trim().split('\n').at(-1)!)]));
assert.ok(!existsSync(inProject('node_modules/typescript')), 'A devDependency was installed.');

const { resolve } = createRequire(inProject('package.json'));
run('the command, by its path', node(resolve('thinktwice/bin/thinktwice.js'), '--help'));

// Each example runs by the commands in its head, and then all of them in a user's script.
cpSync(path.join(path.dirname(resolve('thinktwice/package.json')), 'examples'), inProject('examples'), {
  recursive: true,
});
const examples = readdirSync(inProject('examples')).map((name) => `examples/${name}`);
const model = path.join(root, 'tests/fixtures/tiny-llama');
assert.ok(examples.length > 0, 'The package has no examples.');
for (const example of examples) {
  const commands = readFileSync(inProject(example), 'utf8').match(/(?<=^\/\/ +thinktwice ).*/gm);
  assert.ok(commands, `${example} shows no command.`);
  for (const command of commands) {
    const small = ['--model', model, '--limit', '2', '--max-tokens', '4'];
    const output = run(
      command,
      node(resolve('thinktwice/bin/thinktwice.js'), ...command.split(' '), ...small),
    );
    assert.ok(output.replace(/\s+/g, ' ').includes(`plug-in ${path.basename(example)}`), output);
  }
}
const script = `import { open } from 'thinktwice';
const lab = await open(${JSON.stringify({ model, plugins: examples })});
const run = await lab.ask('2 + 2?', { answer: 4, method: 'majority', grading: 'near', maxTokens: 4 });
console.log(run.phases.length, run.settings.plugins.map(({ name }) => name).sort().join());
await lab.close();`;
assert.equal(
  run('the library', node('--input-type=module', '--eval', script)).trim(),
  '3 majority,near,tail',
);

copyFileSync(path.join(root, 'tests/library/consumer.ts'), inProject('consumer.ts'));
const tsc = path.join(root, 'node_modules/typescript/bin/tsc');
for (const [module, moduleResolution] of [
  ['nodenext', 'nodenext'],
  ['esnext', 'bundler'],
]) {
  const strictly = { strict: true, skipLibCheck: false, skipDefaultLibCheck: true, types: [], noEmit: true };
  const compilerOptions = { ...strictly, target: 'es2022', module, moduleResolution };
  writeFileSync(inProject('tsconfig.json'), JSON.stringify({ compilerOptions, files: ['consumer.ts'] }));
  run(`types under ${moduleResolution}`, node(tsc));
}
rmSync(project, { recursive: true });
