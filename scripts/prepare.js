/** Builds for `npm pack` and for an install from a git address. `npm ci` in a checkout runs this too, and stays quick. */
import path from 'node:path';
import { installAndBuild } from './setup.js';

const { npm_command: command = '', npm_config_local_prefix: project = '' } = process.env;
const forAnotherProject = path.resolve(project) !== path.resolve(import.meta.dirname, '..');
if (forAnotherProject || ['pack', 'publish'].includes(command)) installAndBuild();
