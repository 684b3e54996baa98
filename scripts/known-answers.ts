/** Rewrites the device check's answers, from the native f32 path that the tests hold to PyTorch. */
import { writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { openNodeRuntime } from '../src/gpu/runtimes/node.ts';
import { PROBES } from '../src/gpu/check/probes.ts';

const filepath = 'src/gpu/check/known-answers.ts';
const runtime = await openNodeRuntime('cpu');
const answers: Record<string, unknown> = {};
for (const [name, probe] of Object.entries(PROBES)) answers[name] = await probe(runtime, 'f32');
const json = JSON.stringify(answers, (_key, value: unknown) =>
  typeof value === 'number' ? +value.toFixed(4) : value,
);
const source = `/** Written by scripts/known-answers.ts. */\nexport const KNOWN_ANSWERS = ${json};`;
writeFileSync(filepath, await format(source, { ...(await resolveConfig(filepath)), filepath }));
