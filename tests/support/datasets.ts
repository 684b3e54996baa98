import { strToU8, zipSync } from 'fflate';
import { commandLineText } from '../../src/core/message.ts';
import { bytesSource } from '../../src/io/source.ts';
import type { ReadOptions } from '../../src/tasks/datasets/dataset.ts';
import { readDataset } from '../../src/tasks/datasets/read.ts';

/** Its notes are worded as the command line prints them. */
export async function read(content: string | Uint8Array, options?: ReadOptions, name = 'file') {
  const dataset = await readDataset(bytesSource(name, Buffer.from(content)), options);
  return { ...dataset, notes: dataset.notes.map(commandLineText) };
}

export const jsonl = (...rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');

/** A number with its format's built-in id, or a formula with or without its saved value. */
type Cell = string | number | boolean | null | { value?: number; format?: number; formula?: string };

interface SheetSpec {
  rows: Cell[][];
  hidden?: boolean;
  merge?: string;
}

const FORMAT_IDS = Array.from({ length: 50 }, (_, id) => `<xf numFmtId="${id}" applyNumberFormat="1"/>`);
const RELATION = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

function cellXml(cell: Cell, at: string): string {
  if (cell === null) return '';
  if (typeof cell === 'string') return `<c r="${at}" t="inlineStr"><is><t>${cell}</t></is></c>`;
  if (typeof cell === 'boolean') return `<c r="${at}" t="b"><v>${Number(cell)}</v></c>`;
  const { value, format = 0, formula } = typeof cell === 'number' ? { value: cell } : cell;
  const content = (formula ? `<f>${formula}</f>` : '') + (value === undefined ? '' : `<v>${value}</v>`);
  return `<c r="${at}" s="${format}">${content}</c>`;
}

function sheetXml({ rows, merge }: SheetSpec): string {
  const lines = rows.map((cells, row) => {
    const xml = cells.map((cell, column) => cellXml(cell, String.fromCharCode(65 + column) + (row + 1)));
    return `<row r="${row + 1}">${xml.join('')}</row>`;
  });
  const merges = merge ? `<mergeCells><mergeCell ref="${merge}"/></mergeCells>` : '';
  return `<worksheet><sheetData>${lines.join('')}</sheetData>${merges}</worksheet>`;
}

/** The bytes of an .xlsx file. `parts` are added to it, or replace its own. */
export function workbook(
  sheets: Record<string, SheetSpec>,
  { from1904 = false, parts = {} as Record<string, string> } = {},
): Uint8Array {
  const list = Object.entries(sheets);
  const relations = (...links: [type: string, target: string][]) =>
    `<Relationships>${links.map(([type, target], at) => `<Relationship Id="r${at}" Type="${RELATION}/${type}" Target="${target}"/>`).join('')}</Relationships>`;
  const tabs = list.map(
    ([name, { hidden }], at) =>
      `<sheet name="${name}" sheetId="${at + 1}" r:id="r${at}"${hidden ? ' state="hidden"' : ''}/>`,
  );
  const files = {
    '_rels/.rels': relations(['officeDocument', 'xl/workbook.xml']),
    'xl/workbook.xml': `<workbook xmlns:r="${RELATION}"><workbookPr date1904="${Number(from1904)}"/><sheets>${tabs.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations(
      ...list.map((_, at): [string, string] => ['worksheet', `sheet${at}.xml`]),
      ['styles', 'styles.xml'],
    ),
    'xl/styles.xml': `<styleSheet><cellXfs>${FORMAT_IDS.join('')}</cellXfs></styleSheet>`,
    ...Object.fromEntries(list.map(([, sheet], at) => [`xl/sheet${at}.xml`, sheetXml(sheet)])),
    ...parts,
  };
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)])));
}
