import type { Command } from 'commander';
import { registerSft } from '../train-sft.ts';
import { registerTrainTrigger } from '../train-trigger.ts';

export function register(program: Command): void {
  const train = program.command('train');
  registerTrainTrigger(train);
  registerSft(train);
}
