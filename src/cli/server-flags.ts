/** The flags that run the model on vLLM: those of `ServerOptions`. */
import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { keyVariableOf } from '../io/chat-server/errors.ts';
import {
  DEFAULT_WAIT_SECONDS,
  MAX_REQUESTS,
  MAX_WAIT_SECONDS,
  questionsInFlight,
  REQUESTS_PER_SERVER,
  type ServerOptions,
} from '../lab/server-options.ts';
import { addOptionGroup, repeated, valueOption, wholeFlag } from './flags.ts';

/** With a server, either of `--concurrency` and `--server-requests` sets the other, and `--weights` has no default. */
function settleDefaults(command: Command): void {
  const options = command.opts<ServerOptions & { concurrency?: number }>();
  const isDefault = (name: string): boolean => command.getOptionValueSource(name) === 'default';
  if (options.server === undefined) return;
  if (isDefault('weights')) command.setOptionValue('weights', undefined);
  if (isDefault('concurrency')) command.setOptionValue('concurrency', questionsInFlight(options));
  else command.setOptionValue('serverRequests', options.serverRequests ?? options.concurrency);
}

/** Tokens that come this fast are mostly garbage soon, and V8 would let its heap grow to four times what is kept. */
function keepHeapSmall(command: Command): void {
  if (command.opts<ServerOptions>().server) setFlagsFromString('--heap-growing-percent=25');
}

export function addServerAddressOptions(command: Command): Command {
  addOptionGroup(command, 'Server:', [
    new Option(
      '--server <url>',
      `run the model on vLLM at this address (key: ${keyVariableOf('server')})`,
    ).argParser(repeated),
    new Option('--server-model <name>', "the model's name there (default: that of --model)"),
  ]);
  return command;
}

export function addServerOptions(command: Command): Command {
  addOptionGroup(addServerAddressOptions(command), 'Server:', [
    valueOption(
      '--server-requests <n>',
      `requests in flight (default: --concurrency if given, or ${REQUESTS_PER_SERVER} for each --server)`,
      wholeFlag(1, MAX_REQUESTS),
    ),
    valueOption(
      '--server-wait <seconds>',
      `how long a failing request is retried (default: ${DEFAULT_WAIT_SECONDS})`,
      wholeFlag(0, MAX_WAIT_SECONDS),
    ),
  ]);
  return command.hook('preAction', settleDefaults).hook('preAction', keepHeapSmall);
}
