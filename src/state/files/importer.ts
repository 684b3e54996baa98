/** Opens each file in its own place, by what it holds. */
import { type ErrorCode, isAbort, UserError } from '../../core/errors.ts';
import type { Message } from '../../core/message.ts';
import type { Watch } from '../../core/progress.ts';
import { checkVectorFits } from '../../steering/control-vector.ts';
import { checkTriggerFits } from '../../steering/trigger/card.ts';
import { failureOf } from '../../worker/job.ts';
import type { FileKind } from '../../worker/jobs/recognise.ts';
import { importCases } from '../cases/store.ts';
import { ownDocument, runnerOf, shown } from '../document/store.ts';
import { openQuestionFiles } from '../evaluate/data.ts';
import { importLogs } from '../evaluate/logs.ts';
import { addVector, turnDials } from '../steer.ts';
import { importData } from '../storage.ts';
import { showTrigger } from '../train/fit.ts';
import { importPairs } from '../train/pairs.ts';
import { openReview } from '../train/review.ts';
import { openTraces } from '../train/traces.ts';
import { openTrainingLog } from '../train/tuning.ts';
import { blobSource } from '../../io/source.ts';
import { checkProbeFits, readProbe } from '../../utd/probe.ts';
import { adoptProbe } from '../probes.ts';
import { fileOf, refreshTriggers } from '../triggers.ts';
import { openDialog, openSection, useView } from '../view.ts';
import { runJob } from '../worker-client.ts';
import type { Offer } from './drop.ts';
import { chooseFiles } from './local-model.ts';

interface Context extends Watch {
  /** Whether the files came through a control that asks for their kind, and so are where they belong. */
  wasAsked: boolean;
  folder?: string;
  note: (note: string) => void;
}

interface Opener {
  /** For the summary of a drop that held several kinds. */
  place: string;
  /** Whether the files must be read together. Otherwise a bad one does not keep the others out. */
  together?: (files: File[]) => File[][];
  /** Only the last file stays on screen. */
  oneAtATime?: boolean;
  open(files: [File, ...File[]], context: Context): Promise<void>;
}

const all = (files: File[]): File[][] => [files];
const isZip = ({ name }: File): boolean => !/\.(jsonl?|safetensors)$/i.test(name);

function toTraining(trains: 'trigger' | 'model'): void {
  useView.setState({ tab: 'train', trains, dialog: undefined });
}

function toSteering({ wasAsked }: Context): void {
  if (!wasAsked) useView.setState({ tab: 'steer', dialog: undefined });
}

/** In the order of opening, where a review needs its traces first. The last one's place stays on screen. */
const OPENERS: Record<FileKind, Opener> = {
  backup: {
    place: 'Storage',
    open: ([file], { note, ...watch }) => importData(file, watch).then(note),
  },
  traces: {
    place: 'Train',
    oneAtATime: true,
    open: ([file], watch) => openTraces(file, watch).then(() => toTraining('model')),
  },
  review: { place: 'Train', open: ([file]) => openReview(file).then(() => toTraining('model')) },
  training: {
    place: 'Train',
    oneAtATime: true,
    open: ([file]) => openTrainingLog(file).then(() => toTraining('model')),
  },
  pairs: {
    place: 'Train',
    together: (files) => [...files.filter(isZip).map((zip) => [zip]), files.filter((file) => !isZip(file))],
    async open(files, { note, ...watch }) {
      if (!(await importPairs(files, watch))) note(`The pairs in ${files[0].name} were here already.`);
      toTraining('trigger');
    },
  },
  trigger: {
    place: 'Steer',
    async open([file], context) {
      const trigger = await runJob('importTrigger', file, context);
      await refreshTriggers();
      showTrigger(trigger.place);
      if (useView.getState().tab === 'train') return toTraining('trigger');
      toSteering(context);
      // A trigger for another model is kept for that model, and refused for this one.
      const model = runnerOf(shown());
      if (model) checkTriggerFits(trigger, model);
      turnDials({ source: 'trigger', trigger: fileOf(trigger) });
    },
  },
  vector: {
    place: 'Steer',
    async open([file], context) {
      const vector = await runJob('vector', file, context);
      toSteering(context);
      const model = runnerOf(shown());
      if (model) checkVectorFits(vector, model);
      if (!(await addVector(vector)))
        context.note(`Storage is full, so ${file.name} must be opened again after a reload.`);
    },
  },
  probe: {
    place: 'Deliberate',
    async open([file], { wasAsked }) {
      const probe = await readProbe(blobSource(file.name, file));
      const model = runnerOf(ownDocument.getState());
      if (model) checkProbeFits(probe, model);
      await adoptProbe(probe);
      if (!wasAsked) useView.setState({ tab: 'deliberate', dialog: undefined, opened: undefined });
    },
  },
  cases: {
    place: 'Cases',
    async open([file], { note }) {
      if (!(await importCases(file))) note(`The cases in ${file.name} were here already.`);
      openDialog();
    },
  },
  log: {
    place: 'Evaluate',
    together: all,
    async open(files, watch) {
      openDialog();
      await importLogs(files, watch);
    },
  },
  questions: {
    place: 'Evaluate',
    together: all,
    async open(files, { note }) {
      const { tab, trains } = useView.getState();
      if (tab !== 'train' || trains !== 'trigger') openSection('setup');
      openDialog('questions');
      await openQuestionFiles(files, note);
    },
  },
  model: {
    place: 'the model picker',
    together: all,
    async open(files, { folder }) {
      openDialog('model');
      await chooseFiles(files, folder);
    },
  },
};

/** Opens all that can be opened, and then throws the reasons for the rest. */
export async function importFiles(
  files: File[],
  { expected, onExpected, folder }: Offer & { folder?: string },
  watch: Watch,
): Promise<void> {
  const notes: string[] = [];
  const failures: { code?: ErrorCode; message: Message }[] = [];
  useView.setState({ fileNotes: [] });
  if (files.length === 0) throw new UserError('bad-input', `${folder} has no files at its top.`);
  const found = await runJob('recognise', { files, expected }, watch);
  for (const result of found) if (typeof result !== 'string') failures.push(result);
  const places: string[] = [];
  for (const [kind, opener] of Object.entries(OPENERS)) {
    const own = files.filter((_, at) => found[at] === kind);
    const wasAsked = kind === expected;
    const open = (wasAsked && onExpected) || opener.open;
    const group = wasAsked && onExpected ? all : opener.together;
    const opened: File[] = [];
    for (const [first, ...rest] of group?.(own) ?? own.map((file) => [file])) {
      if (!first) continue;
      try {
        await open([first, ...rest], { ...watch, wasAsked, folder, note: (note) => notes.push(note) });
        opened.push(first, ...rest);
      } catch (error) {
        if (isAbort(error)) throw error;
        failures.push(failureOf(error));
      }
    }
    if (opened.length > 0)
      places.push(
        `${opened[0]!.name}${opened.length > 1 ? ` and ${opened.length - 1} more` : ''} in ${opener.place}`,
      );
    if (opener.oneAtATime && opened.length > 1)
      notes.push(`${opener.place} shows one such file at a time, and has ${opened.at(-1)!.name} open.`);
  }
  useView.setState({ fileNotes: [...(places.length > 1 ? [`Opened ${places.join('; ')}.`] : []), ...notes] });
  if (failures[0])
    throw new UserError(
      failures[0].code ?? 'bad-input',
      failures.flatMap(({ message }, at) => (at > 0 ? [' ', message] : [message])),
    );
}
