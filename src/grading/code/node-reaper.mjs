// Kills the sandboxes of a companion that has died, however it died: one in an endless loop cannot notice.
// Each line of input lists those that are alive, and the input ends with the companion.
import { createInterface } from 'node:readline';

let alive = '[]';
for await (const line of createInterface({ input: process.stdin })) alive = line;
for (const pid of JSON.parse(alive)) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}
