import Papa from "papaparse";
import { type DataRecord, WRITTEN } from "../../records/values.ts";
import type { Host } from "../contract/connector.ts";
import { headerTest, recordTest } from "./body.ts";
import { type Column, describeColumns } from "./columns.ts";
import type { CsvConfig } from "./config.ts";
import { withConventions } from "./conventions.ts";
import { type Dialect, dialectOf, isBlank, isFiller, withPlainQuotes } from "./dialect.ts";
import { download } from "./download.ts";
import { faults } from "./faults.ts";
import { columnName, headerIndex, isRecord } from "./header.ts";
import { labelIn } from "./total-labels.ts";

/** The layout is judged from exactly this much text, so it does not depend on how the network divides the file. */
const SAMPLE_CHARACTERS = 262_144;
const MAX_ROW_CHARACTERS = 1_048_576;
const MAX_COLUMNS = 2000;
/** A page ends early at about this many cells or characters. */
const PAGE_CELLS = 200_000;
export const PAGE_CHARACTERS = 4_194_304;

export interface Row {
  cells: string[];
  /** As a spreadsheet numbers it. */
  number: number;
}

/** One download of the file, read from top to bottom. */
export interface Table {
  columns: Column[];
  /** The next rows of data, at least one unless the file has ended. */
  take(limit: number): Promise<Row[]>;
  ended(): boolean;
  /** A blank cell is null, and a cell that a short row lacks is missing. `spellings` asks for `WRITTEN`. */
  recordOf(row: Row, spellings: boolean): DataRecord;
  /** Each row's cell in one column, as it is written. All undefined if there is no such column. */
  cellsOf(rows: Row[], name: string | undefined): (string | undefined)[];
  close(): Promise<void>;
}

/** Rows as a spreadsheet numbers them: `first` is the number of `rows[0]`. */
interface Batch {
  rows: string[][];
  first: number;
  characters: number;
  /** Its one row is the file's last, with no line break after it. */
  unterminated?: boolean;
}

export async function openTable(config: CsvConfig, host: Host): Promise<Table> {
  const text = download(config, host);
  try {
    return await tableOf(text, config, host);
  } catch (error) {
    await text.return(undefined);
    throw error;
  }
}

async function tableOf(text: AsyncGenerator<string>, config: CsvConfig, host: Host): Promise<Table> {
  let start = "";
  while (start.length <= SAMPLE_CHARACTERS) {
    const piece = await text.next();
    if (piece.done) break;
    start += piece.value;
  }
  const sample = start.slice(0, SAMPLE_CHARACTERS).normalize();
  if (/^\s*<([!?]|(html|head|body|meta|script|title|div|form|h1|p|a|br)\b)/i.test(sample.slice(0, 4096)))
    throw host.error(faults.webPage);
  if (/^\s*(\{\s*"|\[\s*[{[\]])/.test(sample.slice(0, 4096))) throw host.error(faults.notCsv("JSON"));
  if (sample.slice(0, 8).includes("\0")) throw host.error(faults.undecodable(config.encoding ?? "utf-8"));

  const dialect = dialectOf(sample, config.delimiter);
  const isWhole = start.length <= SAMPLE_CHARACTERS;
  const top = trimmed(
    new Papa.Parser(dialect).parse(withPlainQuotes(sample, dialect.delimiter, isWhole), 0, !isWhole).data,
  );
  const headerAt = config.headerRow === undefined ? headerIndex(top) : config.headerRow - 1;
  const hasHeader = config.headerRow !== 0;
  const widest = () => top.reduce((most, row) => Math.max(most, isBlank(row) ? 0 : row.length), 0);
  const header = hasHeader
    ? (top[headerAt] ?? [])
    : Array.from({ length: widest() }, (_, index) => columnName("", index));
  if (isBlank(header)) throw host.error(faults.empty);
  if (header.length > MAX_COLUMNS) throw host.error(faults.tooLarge(`the file has over ${MAX_COLUMNS} columns`));
  const asHeader = headerTest(header);
  const below = top.slice(headerAt + 1).filter((row) => !isFiller(row) && !asHeader(row));
  const body = below.filter((row) => labelIn(row) === undefined);
  if (config.headerRow === undefined && isRecord(header, body)) throw host.error(faults.noHeader(headerAt + 1));
  const described = await withConventions(host, (conventions) =>
    describeColumns(header.map(columnName), body, dialect.delimiter, config, conventions),
  );
  const used = [...described.entries()].filter(([index]) => header[index] || below.some((row) => row[index]));
  const width = header.findLastIndex((cell) => cell !== "") + 1;
  const titles = top.slice(0, Math.max(headerAt, 0));
  const test = recordTest({ titles, header, columns: described, sample: body }, config, host, () => waiting.pop());

  const batches = parse(start, text, dialect, host);
  let waiting: Row[] = [];
  let finished = false;
  let hasShortRows = false;

  function admit({ rows, first, unterminated }: Batch): void {
    for (const [index, row] of rows.entries()) {
      if (first + index <= headerAt + 1 || !test.isRecord(row, first + index)) continue;
      const spills = row.length > header.length && !isBlank(row.slice(header.length));
      if (spills) throw host.error(faults.tooWide(first + index));
      if (row.length < width && unterminated && !hasShortRows) throw host.error(faults.cutOff);
      hasShortRows ||= row.length < width;
      waiting.push({ cells: row, number: first + index });
    }
  }

  return {
    columns: used.map(([, column]) => column),
    async take(limit) {
      const wanted = Math.min(limit, Math.ceil(PAGE_CELLS / header.length));
      for (let characters = 0; !finished && waiting.length <= wanted; ) {
        if (characters > PAGE_CHARACTERS && waiting.length > 1) break;
        const batch = await batches.next();
        finished = batch.done === true;
        if (batch.done) test.end();
        else admit(batch.value);
        characters += batch.value?.characters ?? 0;
      }
      // The last row waits for the next, since it may be the file's totals.
      const rows = waiting.slice(0, finished ? wanted : Math.min(wanted, waiting.length - 1));
      waiting = waiting.slice(rows.length);
      return rows;
    },
    ended: () => finished && waiting.length === 0,
    recordOf(row, spellings) {
      const record: DataRecord = {};
      let respelled: DataRecord | undefined;
      for (const [index, { name, respell }] of used) {
        const cell = row.cells[index];
        if (cell === undefined) continue;
        record[name] = cell === "" ? null : cell;
        const standard = cell === "" ? cell : (respell?.(cell) ?? cell);
        if (standard === cell) continue;
        respelled ??= {};
        respelled[name] = standard;
      }
      return respelled ? { ...record, ...respelled, ...(spellings && { [WRITTEN]: record }) } : record;
    },
    cellsOf(rows, name) {
      const [index] = used.find(([, column]) => column.name === name) ?? [];
      return rows.map((row) => (index === undefined ? undefined : (row.cells[index] ?? "")));
    },
    close: async () => void (await text.return(undefined)),
  };
}

/** Holds back each piece's last row until the rest of it has come. */
async function* parse(
  start: string,
  text: AsyncGenerator<string>,
  dialect: Dialect,
  host: Host,
): AsyncGenerator<Batch, undefined> {
  let pending = start;
  let first = 1;
  for (let last = false; ; ) {
    // An accent is one character or two, depending on the system that saved the file.
    pending = withPlainQuotes(pending.normalize(), dialect.delimiter, last);
    const { data, errors, meta } = new Papa.Parser(dialect).parse(pending, 0, !last) as Papa.ParseResult<string[]>;
    const broken = errors.find(({ row = 0 }) => row < data.length);
    if (broken) throw host.error(faults.badQuotes(first + (broken.row ?? 0)));
    yield { rows: trimmed(data), first, characters: meta.cursor, unterminated: last };
    if (last) return;
    first += data.length;
    pending = pending.slice(meta.cursor);
    if (pending.length > MAX_ROW_CHARACTERS) {
      throw host.error(pending.includes('"') ? faults.badQuotes(first) : faults.tooLarge(`row ${first} is over 1 MB`));
    }
    const piece = await text.next();
    if (piece.done) last = true;
    else pending += piece.value;
  }
}

const QUOTED = /^"([^"]|"")*"$/;
const unquoted = (cell: string) => cell.slice(1, -1).replaceAll('""', '"').trim();

function trimmed(rows: string[][]): string[][] {
  for (const row of rows) {
    for (let index = 0; index < row.length; index++) {
      const text = (row[index] as string).trim();
      // Exports write ="01234", a formula that gives the text, so that a spreadsheet keeps the zero.
      row[index] = text[0] === "=" && QUOTED.test(text.slice(1)) ? unquoted(text.slice(1)) : text;
    }
  }
  return rows;
}
