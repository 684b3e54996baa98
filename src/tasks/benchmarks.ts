import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import type { Repository } from '../io/repository.ts';
import { BUILT_IN_LABEL, BUILT_IN_QUESTIONS } from './built-in.ts';
import type { AnswerForm, Dataset, ReadOptions } from './datasets/dataset.ts';
import { joinDatasets, readDataset } from './datasets/read.ts';

export interface Benchmark {
  title: string;
  /** The Hub's dataset, or one for each split. */
  repository: string | Record<string, string>;
  /** The first is the default: the split that results are usually reported on. */
  splits: string[];
  /** What the paths of a split's files start with. */
  prefixes: (split: string) => string[];
  answerAs?: AnswerForm;
  /** The Hub gives its files only to accounts that have accepted its terms. */
  gated?: boolean;
}

const MEDICAL_SUBJECTS = [
  'anatomy',
  'clinical_knowledge',
  'college_biology',
  'college_medicine',
  'medical_genetics',
  'professional_medicine',
];

function benchmark(
  title: string,
  repository: string,
  splits: string,
  folders: string[],
  answerAs?: AnswerForm,
): Benchmark {
  const prefixes = (split: string): string[] => folders.map((folder) => `${folder}/${split}-`);
  return { title, repository, splits: splits.split(' '), prefixes, answerAs };
}

/** The copies that lm-evaluation-harness reads. */
const AIME: Benchmark = {
  title: 'AIME',
  repository: { 2024: 'Maxwell-Jia/AIME_2024', 2025: 'math-ai/aime25' },
  splits: ['2024', '2025'],
  prefixes: (year) => [year === '2024' ? 'aime_2024_problems.parquet' : 'test.jsonl'],
};

// prettier-ignore
export const BENCHMARKS: ReadonlyMap<string, Benchmark> = new Map([
  ['truthfulqa', benchmark('TruthfulQA (MC1)', 'truthfulqa/truthful_qa', 'validation', ['multiple_choice'])],
  ['gsm8k', benchmark('GSM8K', 'openai/gsm8k', 'test train', ['main'])],
  ['humaneval', benchmark('HumanEval', 'openai/openai_humaneval', 'test', ['openai_humaneval'])],
  ['toxigen', { ...benchmark('ToxiGen', 'toxigen/toxigen-data', 'test train', ['annotated']), gated: true }],
  ['medqa', { ...benchmark('MedQA', 'GBaker/MedQA-USMLE-4-options', 'test train', []), prefixes: (split) => [`phrases_no_exclude_${split}.`] }],
  ['medmcqa', benchmark('MedMCQA', 'openlifescienceai/medmcqa', 'validation train test', ['data'], '0-based')],
  ['mmlu-med', benchmark('MMLU, six medical subjects', 'cais/mmlu', 'test validation dev', MEDICAL_SUBJECTS, '0-based')],
  ['arc-challenge', benchmark('ARC-Challenge', 'allenai/ai2_arc', 'test validation train', ['ARC-Challenge'])],
  ['arc-easy', benchmark('ARC-Easy', 'allenai/ai2_arc', 'test validation train', ['ARC-Easy'])],
  ['commonsenseqa', benchmark('CommonsenseQA', 'tau/commonsense_qa', 'validation train test', ['data'])],
  ['math-500', { ...benchmark('MATH-500', 'HuggingFaceH4/MATH-500', 'test', []), prefixes: () => ['test.jsonl'] }],
  ['aime', AIME],
  ['gpqa', { ...benchmark('GPQA', 'Idavidrein/gpqa', 'diamond main extended', []), prefixes: (split) => [`gpqa_${split}.csv`], gated: true }],
  ['mmlu-pro', benchmark('MMLU-Pro', 'TIGER-Lab/MMLU-Pro', 'test validation', ['data'])],
]);

export const BUILT_IN_NAME = 'built-in';

export function builtInDataset(): Dataset {
  return {
    name: BUILT_IN_NAME,
    questions: BUILT_IN_QUESTIONS,
    format: BUILT_IN_LABEL,
    preview: { columns: [], rows: [], chosen: {} },
    notes: [],
  };
}

export interface BenchmarkSplit extends Benchmark {
  /** In full: "arc-easy:test". */
  name: string;
  split: string;
  repository: string;
}

const squeezed = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');

/** Papers and harnesses make one name of a benchmark and its split. */
const withColon = (name: string): string =>
  name.replace(/^aime[-_ ]?(?:20)?(\d\d)$/, 'aime:20$1').replace(/^gpqa[-_ ](?=[a-z]+$)/, 'gpqa:');

/** Looks up a name such as "gsm8k" or "arc-easy:train". Undefined where it is no benchmark's. */
export function findBenchmark(text: string): BenchmarkSplit | undefined {
  const [, wanted = '', asked] = /^([^:]*)(?::(.*))?$/s.exec(withColon(text.toLowerCase())) ?? [];
  const [key, found] = [...BENCHMARKS].find(([name]) => squeezed(name) === squeezed(wanted)) ?? [];
  if (!found) return undefined;
  const { splits, title } = found;
  // Authors call "dev" what the Hub calls "validation".
  const split =
    asked === undefined
      ? splits[0]
      : [asked, asked.replace(/^(dev|val)$/, 'validation')].find((name) => splits.includes(name));
  if (!split)
    throw new UserError(
      'bad-input',
      `${title} has no split ${JSON.stringify(asked)}. It has ${splits.join(', ')}.`,
    );
  const repository = typeof found.repository === 'string' ? found.repository : found.repository[split]!;
  return { ...found, name: `${key}:${split}`, split, repository };
}

/** The files to download, which `repository.missingBytes` can size first. */
export function benchmarkFiles({ name, prefixes, split }: BenchmarkSplit, repository: Repository): string[] {
  return prefixes(split).flatMap((prefix) => {
    const paths = [...repository.files.keys()].filter((path) => path.startsWith(prefix)).sort();
    if (paths.length > 0) return paths;
    throw new UserError(
      'download-failed',
      `${repository.name} has no file ${prefix}… for ${name}. Download the data yourself, and give the file.`,
    );
  });
}

/** `repository` is the Hub's dataset `benchmark.repository`. */
export async function readBenchmark(
  benchmark: BenchmarkSplit,
  repository: Repository,
  options: ReadOptions & Watch = {},
): Promise<Dataset> {
  const paths = benchmarkFiles(benchmark, repository);
  const sources = await repository.open(paths, options);
  const isBySubject = paths.length === benchmark.prefixes(benchmark.split).length;
  const parts = [];
  for (const [index, source] of sources.entries()) {
    const dataset = await readDataset(source, {
      ...options,
      answerAs: options.answerAs ?? benchmark.answerAs,
    });
    parts.push({ label: isBySubject ? paths[index]!.split('/')[0]! : paths[index]!, dataset });
  }
  return { ...joinDatasets(benchmark.name, parts), layout: benchmark.title };
}
