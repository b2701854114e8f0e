// Many APIs answer 200 and say in the body that they did not do it.
import { isObject } from "../../records/json.ts";
import { type DataRecord, foldMatch, valueAt } from "../../records/values.ts";
import type { Outcome } from "../contract/destination.ts";
import type { Reply } from "../contract/http.ts";
import type { ProviderFault } from "../contract/provider-error.ts";
import type { ResultsConfig, SuccessConfig } from "./config.ts";

/** `doubtful`: it reports an error, and does not say that nothing was done. */
export type Reading = "succeeded" | "failed" | "doubtful";

/** Whether the request itself held this value, which the reply then only repeats. */
export type WasSent = (field: string, value: unknown) => boolean;

const FLAGS = ["ok", "success", "successful", "succeeded"];
const ERRORS = ["error", "errors", "failed", "failures"];
const BAD_STATUS = /^(error|fail|failed|failure|[45]\d\d)$/i;
const PASSING_STATUS = /^(408|429|5\d\d)$/;
/** How far into a reply lists of results are looked for, as in `{"data": {"results": []}}`. */
const DEPTH = 2;

const isFilled = (value: unknown) =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : !!value && value !== "0";

/** What one object says of itself. */
export function readObject(body: unknown, success: SuccessConfig | undefined, wasSent: WasSent): Reading {
  if (success) {
    const value = isObject(body) ? valueAt(body, success.field) : undefined;
    if (value === undefined) return "doubtful";
    return success.values.some((each) => each === value) ? "succeeded" : "failed";
  }
  if (!isObject(body)) return "succeeded";
  const says = (fields: string[], test: (value: unknown) => boolean) =>
    fields.some((field) => test(body[field]) && !wasSent(field, body[field]));
  if (says(FLAGS, (value) => value === false || value === "false" || value === 0)) return "failed";
  const hasBadStatus = says(["status"], (value) => BAD_STATUS.test(String(value)));
  return hasBadStatus || says(ERRORS, isFilled) ? "doubtful" : "succeeded";
}

function entriesIn(body: unknown, depth: number): unknown[] {
  if (Array.isArray(body)) return body;
  return isObject(body) && depth > 0 ? Object.values(body).flatMap((part) => entriesIn(part, depth - 1)) : [];
}

/** What a 2xx reply says of the whole request. A declared `success` takes the place of the usual signs. */
export function readReply({ json }: Reply, success?: SuccessConfig, wasSent: WasSent = () => false): Reading {
  const whole = readObject(json, success, wasSent);
  if (success || whole !== "succeeded") return whole;
  const entries = entriesIn(json, DEPTH).map((entry) => readObject(entry, undefined, wasSent));
  if (entries.every((each) => each === "succeeded")) return "succeeded";
  return entries.every((each) => each === "failed") ? "failed" : "doubtful";
}

const listAt = (json: unknown, path?: string) =>
  path === undefined ? json : isObject(json) ? valueAt(json, path) : undefined;

/** Whether the declared list is one of failures, and has any. */
export const listsFailures = ({ json }: Reply, { path, onlyFailures }: ResultsConfig) =>
  !!onlyFailures && isFilled(listAt(json, path));

/** An outcome for each of `matches`. Undefined if the reply has no list whose entries can be paired with them. */
export function readResults(
  { json }: Reply,
  results: ResultsConfig,
  matches: string[],
  wasSent: WasSent,
): Outcome[] | undefined {
  const { path, match, index, success, onlyFailures } = results;
  const entries = listAt(json, path);
  if (!Array.isArray(entries)) return undefined;
  const places = new Map(matches.map((each, place) => [match === undefined ? String(place) : each, place]));
  const identifier = match ?? index;
  if (identifier === undefined && entries.length !== matches.length) return undefined;

  const unlisted: Outcome = onlyFailures ? { status: "ok" } : { status: "failed", reason: "no_outcome" };
  const outcomes: Outcome[] = matches.map(() => unlisted);
  for (const [position, entry] of entries.entries()) {
    const fields: DataRecord = isObject(entry) ? entry : {};
    const place = identifier === undefined ? position : places.get(foldMatch(String(valueAt(fields, identifier))));
    if (place === undefined) return undefined;
    if (!onlyFailures && entry !== false && readObject(entry, success, wasSent) === "succeeded") {
      outcomes[place] = { status: "ok" };
    } else if (PASSING_STATUS.test(String(fields.status)))
      outcomes[place] = { status: "failed", reason: "unavailable" };
    else outcomes[place] = { status: "rejected", reason: "refused" };
  }
  return outcomes;
}

export function refusalIn({ status, text }: Reply): ProviderFault {
  const summary = `its reply reports a failure (HTTP ${status}).`;
  return { kind: "refused", reason: "refused", summary, status, detail: text.slice(0, 2000) };
}
