/** Loads the real SmolLM2-1.7B at 4 bits on Chromium's software WebGPU adapter, and checks one token against native. */
import { serveWorker } from '../e2e/worker-page.ts';
import { openEngine } from '../src/lab/node-models.ts';
import type { Token } from '../src/core/engine.ts';
import { temporaryBrowser } from './temporary-browser.ts';

const MODEL = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';

const engine = await openEngine({ model: MODEL, weights: 'q4', backend: 'cpu' });
const ids = engine.chat.encode('The United');
const describe = ({ top }: Token): string =>
  top.map(({ id, logp }) => `${JSON.stringify(engine.chat.decode([id]))} ${logp.toFixed(3)}`).join(', ');
let native: Token | undefined;
for await (native of engine.generate({ ids }, { maxTokens: 1 })) console.log(`native: ${describe(native)}`);
await engine.dispose();

const { context, close } = await temporaryBrowser(true);
const site = await serveWorker('engine-worker.ts');
try {
  const { page, call } = await site.open(context);
  const start = performance.now();
  const seconds = (): string => `${((performance.now() - start) / 1000).toFixed(0)} s`;
  page.on('console', (message) => console.log(`${seconds()}: ${message.text()}`));
  console.log(await call('open', 'webgpu'));
  const token = (await call('nextToken', MODEL, ids)) as Token;
  console.log(`${seconds()}: ${describe(token)}`);
  process.exitCode = token.id === native?.id ? 0 : 1;
} finally {
  await close();
  site.close();
}
