import { afterAll } from 'vitest';
import type { Engine } from '../../src/core/engine.ts';
import { openServerEngine } from '../../src/lab/node-server.ts';
import { fixturePath } from '../support/fixtures.ts';
import { tinyStandInModel } from '../support/tiny-served.ts';
import { type Behaviour, type StandIn, startStandIn } from '../support/vllm-stand-in.ts';

export const TINY = fixturePath('tiny-llama');
export const withLens = await tinyStandInModel();
export const withoutLens = { ...withLens, states: undefined };

const started: StandIn[] = [];
afterAll(() => started.forEach((each) => each.close()));

export async function serve(model = withoutLens, behaviour: Behaviour = {}, port?: number) {
  started.push(await startStandIn(model, behaviour, port));
  return started.at(-1);
}

export const engineOn = (servers: StandIn | StandIn[], options = {}, onNote?): Promise<Engine> =>
  openServerEngine({ model: TINY, server: [servers].flat().map(({ url }) => url), ...options }, { onNote });

export const refusal = (status: number, message = 'no') => ({
  status,
  type: 'application/json',
  body: JSON.stringify({ error: { message } }),
});
