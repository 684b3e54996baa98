import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { packageRoot } from '../../io/node-paths.ts';
import { type HostOptions, nodeHost } from '../../lab/node-host.ts';
import { HOST, PORT } from '../../server/address.ts';
import { startAppServer } from '../../server/app-server.ts';
import type { LentServer } from '../../server/vllm-proxy.ts';
import { wholeFlag } from '../flags.ts';
import { addJudgeOptions, addModelNameOptions } from '../model-flags.ts';
import { addServerAddressOptions } from '../server-flags.ts';
import { printing } from '../terminal.ts';

const parsePort = wholeFlag(0, 65535);

/** The page proves the server too, but a mistake is better refused here than at its first click. */
async function lentServer(flags: HostOptions): Promise<LentServer | undefined> {
  if (flags.server === undefined) {
    if ((flags.model ?? flags.adapter ?? flags.revision ?? flags.serverModel) === undefined) return undefined;
    throw new UserError('bad-input', 'serve names a model only with --server. Choose any other in the page.');
  }
  const { addressesOf, describeServer, openServerEngine } = await import('../../lab/node-server.ts');
  const [address, ...others] = addressesOf(flags);
  if (others.length > 0) throw new UserError('bad-input', 'serve takes one --server.');
  const description = await describeServer(flags, printing());
  const { info, lacks } = await openServerEngine(flags, printing(), description);
  console.error([`The page can use ${info.name} on ${info.device}.`, lacks?.steer].filter(Boolean).join(' '));
  return { address: address!, description };
}

export function register(program: Command): void {
  const command = program
    .command('serve')
    .option(
      '--port <number>',
      'the browser keeps separate storage for each port; 0 picks a free one',
      parsePort,
      PORT,
    );
  addServerAddressOptions(addModelNameOptions(addJudgeOptions(command)));
  command.action(async ({ port, ...flags }: HostOptions & { port: number }) => {
    const judge = await nodeHost(flags).judge(printing());
    const vllm = await lentServer(flags);
    const server = await startAppServer(path.join(packageRoot(), 'dist', 'app'), port, { judge, vllm });
    console.log(`http://${HOST}:${(server.address() as AddressInfo).port}/`);
    console.error('The playground is running. Press Ctrl+C to stop it.');
  });
}
