import { createHash } from 'node:crypto';
import { FRAME_SCRIPT } from '../grading/code/frame.ts';

export const ISOLATION_HEADERS = {
  // Threads need the page to be isolated.
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

/** The hub redirects downloads to hosts that change. WebLLM's compiled libraries are on GitHub. */
const MODEL_HOSTS = [
  'https://huggingface.co',
  'https://*.huggingface.co',
  'https://*.hf.co',
  'https://raw.githubusercontent.com',
];

const frameHash = createHash('sha256').update(FRAME_SCRIPT).digest('base64');

/** Python's sandbox inherits this, and needs the hash and the blobs. Its own policy bars every host. */
export const CONTENT_POLICY = [
  "default-src 'self'",
  `script-src 'self' 'wasm-unsafe-eval' 'sha256-${frameHash}' blob:`,
  "worker-src 'self' blob:",
  `connect-src 'self' blob: data: ${MODEL_HOSTS.join(' ')}`,
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' blob: data:",
  "font-src 'self' data:",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');
