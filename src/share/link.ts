/** What a link's fragment holds. Links are untrusted and permanent; docs/formats.md describes them. */
import { z } from 'zod';
import { UserError } from '../core/errors.ts';
import { steeringSchema } from '../core/run.ts';
import { DELTA_ORIGINS, settingsSchema, SOURCES } from '../core/settings.ts';
import { checkVersion, parseJson, validate } from '../core/validate.ts';
import { fromBase64, toBase64 } from '../core/values.ts';
import { METHOD_NAMES } from '../methods/table.ts';
import { MEASURED_SIGNALS } from '../utd/signals.ts';
import { captionSchema } from './cases/case.ts';
import { MAX_SNAPSHOT_RUNS, snapshotSchema } from './snapshot.ts';

export const LINK_VERSION = 1;
/** Longer links still open, but mail and chat programs tend to cut them. */
export const SHAREABLE_LENGTH = 16_000;
export const MAX_UNPACKED_BYTES = 1_000_000;

/** A chat app leaves a last "-" or "_" out of a link, so a letter comes last. */
const END = 'z';
const INFLATE_STEP = 4096;

const axis = (value: z.ZodNumber): z.ZodArray<z.ZodNumber> => z.array(value).max(1000);

/** What the Evaluate tab would run. */
export const planSchema = z.object({
  type: z.enum(['methods', 'thresholds', 'steering', 'thinking']),
  limit: z.int().positive(),
  methods: z.array(z.enum(METHOD_NAMES)).max(METHOD_NAMES.length),
  controls: z.array(z.enum(SOURCES)).max(SOURCES.length),
  windows: axis(z.int().positive()),
  taus: axis(z.number()),
  sweepHalt: settingsSchema.shape.halt.unwrap(),
  layers: axis(z.int().nonnegative()),
  alphas: axis(z.number()),
  label: z.string(),
  belief: z.boolean().optional(),
  signals: z.array(z.enum(MEASURED_SIGNALS)).max(MEASURED_SIGNALS.length).optional(),
  thinkMaxes: axis(z.int().nonnegative()).optional(),
  confidences: axis(z.number()).optional(),
});

export const linkSchema = z.object({
  tab: z.string(),
  snapshot: snapshotSchema,
  /** Set where the snapshot is a case. */
  caption: captionSchema.optional(),
  /** The open case, where the link only names it. */
  caseId: z.string().optional(),
  /** Where the sender's Δ came from, which the runs alone may not tell. */
  delta: z.object({ origin: z.enum(DELTA_ORIGINS), file: steeringSchema.shape.file }).optional(),
  plan: planSchema.optional(),
  /** The questions that the plan is for. A link never holds them. */
  dataset: z.object({ name: z.string(), fingerprint: z.string() }).optional(),
});
export type Link = z.infer<typeof linkSchema>;

const refusal = (message: string): UserError => new UserError('bad-input', message);
const TOO_LARGE = `holds more than the limit of ${MAX_UNPACKED_BYTES / 1e6} MB`;

/** The fragment, with its "#". Whatever the schema does not name is left out. */
export async function encodeLink(link: Link): Promise<string> {
  const { snapshot, ...rest } = validate(linkSchema, link, 'The link');
  // Δ follows the JSON as bytes, which pack better than their base64 does.
  const deltas = snapshot.deltas.map(fromBase64);
  const json = JSON.stringify({
    ...rest,
    snapshot: { ...snapshot, deltas: deltas.map(({ length }) => length) },
  });
  const content = new Blob([json, '\n', ...deltas]);
  if (content.size > MAX_UNPACKED_BYTES) throw refusal(`The link ${TOO_LARGE}.`);
  const packed = await new Response(
    content.stream().pipeThrough(new CompressionStream('deflate')),
  ).arrayBuffer();
  const body = toBase64(new Uint8Array(packed)) + END;
  return `#v${LINK_VERSION}.${body.length}.${body}`;
}

/** In small steps, so that a bomb is refused before it fills the memory. */
async function inflate(bytes: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
  let [at, size] = [0, 0];
  const input = new ReadableStream<BufferSource>({
    pull: (steps) =>
      at < bytes.length ? steps.enqueue(bytes.subarray(at, (at += INFLATE_STEP))) : steps.close(),
  });
  const reader = input.pipeThrough(new DecompressionStream('deflate')).getReader();
  const parts = [];
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    if ((size += part.value.length) > MAX_UNPACKED_BYTES) {
      await reader.cancel();
      throw refusal(`This link ${TOO_LARGE}. Ask its sender for a file.`);
    }
    parts.push(part.value);
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}

const framingSchema = z.looseObject({
  snapshot: z.looseObject({ deltas: z.array(z.int().positive()).max(MAX_SNAPSHOT_RUNS) }),
});

function parseContent(content: Uint8Array): Link {
  const what = 'This link';
  let at = content.indexOf(0x0a) + 1;
  const json = parseJson(new TextDecoder().decode(content.subarray(0, at)), what);
  const { snapshot, ...rest } = validate(framingSchema, json, what);
  const deltas = snapshot.deltas.map((length) => toBase64(content.subarray(at, (at += length))));
  return validate(linkSchema, { ...rest, snapshot: { ...snapshot, deltas } }, what);
}

/** Takes a whole address or its fragment. Undefined where the fragment is not one of our links. */
export async function decodeLink(address: string): Promise<Link | undefined> {
  // Mail programs wrap long lines, and a browser escapes the breaks.
  const fragment = address.slice(address.indexOf('#') + 1).replace(/\s|%20|%0A|%0D/gi, '');
  const [, version, length, rest = ''] = /^v(\d+)(?:\.(\d+)\.(.*)|\.\d*|)/.exec(fragment) ?? [];
  if (!version) return undefined;
  checkVersion('This link', Number(version), LINK_VERSION);
  const body = /^[\w-]*/.exec(rest)![0].slice(0, Number(length));
  if (!length || body.length < Number(length)) {
    const amount = length ? `: ${body.length} of its ${length} characters arrived` : '';
    throw refusal(
      `This link was cut short${amount}. Chat apps do that to long links. Copy all of it, or ask its sender for a file.`,
    );
  }
  let content: Uint8Array;
  try {
    content = await inflate(fromBase64(body.slice(0, -END.length)));
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw refusal('This link was changed on its way, and can’t be unpacked. Ask its sender for it again.');
  }
  return parseContent(content);
}
