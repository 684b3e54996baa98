import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { Command } from 'commander';
import { packageRoot } from '../../io/node-paths.ts';
import { type HostOptions, nodeHost } from '../../lab/node-host.ts';
import { HOST, PORT } from '../../server/address.ts';
import { startAppServer } from '../../server/app-server.ts';
import { wholeFlag } from '../flags.ts';
import { addJudgeOptions } from '../model-flags.ts';
import { printing } from '../terminal.ts';

const parsePort = wholeFlag(0, 65535);

export function register(program: Command): void {
  const command = program
    .command('serve')
    .option(
      '--port <number>',
      'the browser keeps separate storage for each port; 0 picks a free one',
      parsePort,
      PORT,
    );
  addJudgeOptions(command).action(async ({ port, ...flags }: HostOptions & { port: number }) => {
    const judge = await nodeHost(flags).judge(printing());
    const server = await startAppServer(path.join(packageRoot(), 'dist', 'app'), port, { judge });
    console.log(`http://${HOST}:${(server.address() as AddressInfo).port}/`);
    console.error('The playground is running. Press Ctrl+C to stop it.');
  });
}
