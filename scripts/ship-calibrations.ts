/** Calibrates a model on the built-in questions, and puts the result in the shipped file. Takes `calibrate`'s flags. */
import { readFileSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { cross } from 'd3-array';
import { addModelOptions } from '../src/cli/model-flags.ts';
import { addSettingsOptions, DRAFT_SETTINGS } from '../src/cli/settings-flags.ts';
import { printing } from '../src/cli/terminal.ts';
import { THINKING_MODES } from '../src/core/chat.ts';
import { fingerprint } from '../src/core/hash.ts';
import { OPTION_MODES } from '../src/core/settings.ts';
import { type HostOptions, nodeHost, SHIPPED_CALIBRATIONS_FILE } from '../src/lab/node-host.ts';
import { type GivenSettings, prepareLab } from '../src/lab/node-settings.ts';
import { calibrate, describeTau } from '../src/utd/calibration.ts';
import { calibrationKey, shippedSchema } from '../src/utd/calibration-store.ts';

const command = addSettingsOptions(addModelOptions(new Command()), { only: DRAFT_SETTINGS });
const flags = command.parse().opts<HostOptions & GivenSettings>();
const host = nodeHost(flags);
const lab = await prepareLab(host, flags, [], printing());
const { engine, settings } = lab;
const result = await calibrate({ engine }, settings, printing()).finally(host.dispose);

const shipped = shippedSchema.parse(JSON.parse(readFileSync(SHIPPED_CALIBRATIONS_FILE, 'utf8')));
// The model's calibrations for the other ways of putting options, of thinking and of sampling stay, unless the prompts have changed.
const { key: own } = result.calibration;
const samplings = [{ temperature: 0 }, engine.info.defaults];
const others = cross(OPTION_MODES, THINKING_MODES)
  .flatMap(([options, thinking]) =>
    samplings.map((sampling) => ({
      ...settings,
      ...sampling,
      options,
      thinking: settings.thinking && thinking,
    })),
  )
  .map((each) => fingerprint(calibrationKey(engine.info, each)))
  .filter((key) => key !== fingerprint(own));
const kept = shipped.calibrations.filter(
  ({ model, key }) =>
    model !== engine.info.name ||
    key.weights !== own.weights ||
    key.adapter !== own.adapter ||
    others.includes(fingerprint(key)),
);
writeFileSync(
  SHIPPED_CALIBRATIONS_FILE,
  `${JSON.stringify({ ...shipped, calibrations: [...kept, result.calibration] })}\n`,
);
console.log(`${engine.info.name}, options ${settings.options}: τ = ${result.tau} ${describeTau(result)}`);
