import { stringify } from "csv-stringify/sync";
import type { Explanation } from "../../engine/status/views.ts";

const columns = { key: "Source key", match: "Matched by", reason: "Reason code", why: "Reason" };

/** A value that a spreadsheet would run as a formula gets a leading apostrophe. The BOM tells Excel that it is UTF-8. */
export function rejectedCsv(records: Explanation[], first: boolean): string {
  return stringify(records, {
    columns,
    header: first,
    bom: first,
    quoted: true,
    escape_formulas: true,
    record_delimiter: "windows",
  });
}
