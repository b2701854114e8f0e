// The words for what a read-back found. The pages and the command line share them.
import { listed, number, plural } from "../wording.ts";
import type { ReadBack } from "./schema/syncs.ts";

export function readBackText({ checked, asSent, fields }: ReadBack): string {
  const found = `${number(asSent)} of ${plural(checked, "sampled record")} arrived as sent.`;
  if (asSent === checked) return found;
  return `${found} ${fields ? `The destination has other values in ${listed(fields)}.` : "The destination lacks the rest."}`;
}
