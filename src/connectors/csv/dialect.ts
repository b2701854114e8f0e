import Papa from "papaparse";

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_COMPARED = 200;

export interface Dialect {
  delimiter: string;
  /** CRLF is read as LF, with the CR trimmed from the last cell, so a file may mix the two. */
  newline: "\n" | "\r";
}

export const isBlank = (row: string[]) => row.every((cell) => cell === "");

/** The fence around a table that was copied from a chat or a README. */
const isFence = (row: string[]) => row.length === 1 && row[0]?.startsWith("```") === true;

/** Excel's line that names the delimiter. */
const isSeparatorLine = (row: string[]) => /^sep=/i.test(row[0] ?? "") && /^sep=.?$/i.test(row.join(""));

/** A row that holds nothing of the table. */
export const isFiller = (row: string[]) => isBlank(row) || isFence(row) || isSeparatorLine(row);

/** Uses Excel's `sep=;` line if there is one, and otherwise the delimiter that gives the most rows of equal width. */
export function dialectOf(sample: string, stated: string | undefined): Dialect {
  const newline = /^[^\r\n]*\r(?![\r\n]|$)/.test(sample) ? "\r" : "\n";
  const declared = stated ?? /^"?sep=(.)"?[\r\n]/i.exec(sample)?.[1];
  if (declared) return { delimiter: declared, newline };
  const scores = DELIMITERS.map((delimiter) => {
    const { data, errors } = Papa.parse<string[]>(withPlainQuotes(sample, delimiter, true), {
      delimiter,
      newline,
      preview: ROWS_COMPARED,
    });
    const rows = data.filter((row) => row.join("").trim() !== "");
    const byWidth = Map.groupBy(rows, (row) => row.length);
    byWidth.delete(1);
    const [width, alike] = [...byWidth].sort(([a, as], [b, bs]) => bs.length - as.length || b - a)[0] ?? [0, []];
    return { delimiter, width, rows: alike.length * 4 < rows.length ? 0 : alike.length, errors: errors.length };
  });
  const [best] = scores.sort((a, b) => b.rows - a.rows || a.errors - b.errors || b.width - a.width);
  return { delimiter: best?.rows ? best.delimiter : ",", newline };
}

/**
 * The parser knows a quote only as a cell's first character. This removes the spaces or the = that some exports put
 * before it, as in `1, "Smith, Bob"` and `="01234"`. Unless the text `isWhole`, its last cell may yet go on.
 */
export function withPlainQuotes(text: string, delimiter: string, isWhole: boolean): string {
  if (!/[ \t=]"/.test(text)) return text;
  const separator = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const spaces = `[${" \t".replace(delimiter, "")}]*`;
  const plain = '"[^"]*(?:""[^"]*)*"?';
  const prefixed = `${spaces}=?("[^"\\r\\n]*(?:""[^"\\r\\n]*)*")${spaces}(?=[${separator}\\r\\n]${isWhole ? "|$" : ""})`;
  const cells = new RegExp(`(?<=^|[${separator}\\r\\n])(?:${plain}|${prefixed})`, "g");
  return text.replace(cells, (cell, quoted: string | undefined) => quoted ?? cell);
}
