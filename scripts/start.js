import { installAndBuild, run } from './setup.js';

installAndBuild();
run(process.execPath, ['bin/thinktwice.js', 'serve', ...process.argv.slice(2)]);
