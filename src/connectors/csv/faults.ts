import type { ProviderFault } from "../contract/provider-error.ts";
import { misconfigured } from "../contract/provider-error.ts";

const SAVE_AGAIN = "Save the file again from a spreadsheet program.";

/** These errors give row numbers, and never quote a row's content. */
export const faults = {
  cutOff: {
    kind: "unavailable",
    reason: "cut_off",
    summary: "the download was cut off before the end of the file.",
    next: "Try again. If the file is still being written, wait until it is complete.",
  } satisfies ProviderFault,
  missing: misconfigured(
    "not_found",
    "there is no file at its address.",
    "Publish the file again, or correct the address.",
  ),
  empty: misconfigured("empty_file", "the file is empty.", "Give it a header row, or wait until it has been written."),
  webPage: misconfigured(
    "web_page",
    "the address gives a web page, such as a sign-in page, and not a CSV file.",
    "Publish the file as CSV and use that address, or give the connection the headers that sign it in.",
  ),
  notCsv: (kind: string) =>
    misconfigured(
      "not_csv",
      `the address gives ${kind}, and not a CSV file.`,
      "Export the data as CSV, and use its address.",
    ),
  undecodable: (encoding: string) =>
    misconfigured(
      "undecodable",
      `the file is not ${encoding.toUpperCase()} text.`,
      "Save it as \"CSV UTF-8\", or set the connection's encoding: windows-1252 for Excel's plain CSV, utf-16le for " +
        "its Unicode text. A workbook or an archive must be exported as CSV first.",
    ),
  tooLarge: (what: string) => misconfigured("too_large", `${what}.`, "Split the file, or load it into a database."),
  badQuotes: (row: number) =>
    misconfigured(
      "bad_quotes",
      `row ${row} has a quote that is never closed, or the file ends there too soon.`,
      SAVE_AGAIN,
    ),
  tooWide: (row: number) =>
    misconfigured(
      "ragged_row",
      `row ${row} has more cells than the header, so its values cannot be told apart.`,
      "Put quotes around values that contain the delimiter, or set the connection's headerRow or delimiter.",
    ),
  unclearTotals: (row: number) =>
    misconfigured(
      "unclear_totals",
      `row ${row} could be a row of totals or a record.`,
      'Set the connection\'s totalsRows to "skip" if it holds totals, or to "keep" if every row is a record.',
    ),
  otherHeader: (row: number) =>
    misconfigured(
      "second_header",
      `row ${row} looks like a second header, with other columns or another order than the first.`,
      "If files were pasted together, give them the same columns in the same order, or make a connection for each.",
    ),
  otherTitle: (row: number) =>
    misconfigured(
      "second_title",
      `row ${row} comes just before a repeated header, and could be a title or a record.`,
      "Remove the titles and headers from the middle of the file.",
    ),
  noColumn: (name: string) =>
    misconfigured(
      "missing_column",
      `the file has no column "${name}".`,
      "Restore the column's header, or change the sync.",
    ),
  sameName: (name: string) =>
    misconfigured("duplicate_column", `the file has several columns "${name}".`, "Give each of them its own header."),
  ambiguousNumber: (name: string, row?: string) =>
    misconfigured(
      "ambiguous_number",
      `column "${name}" has numbers like 1.234 or 1,234${row ? `, as in ${row}` : ""}, and the file leaves their ` +
        "decimal mark open or has changed it.",
      'Set the connection\'s decimal to "," if 1.234 is over a thousand, or to "." if it is a fraction.',
    ),
  noHeader: (row: number) =>
    misconfigured(
      "no_header",
      `row ${row} looks like a record, and not like a header.`,
      `Add a header row, or set the connection's headerRow: 0 if the file has none, or ${row} if this is one.`,
    ),
};
