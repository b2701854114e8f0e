// Imports are reported to drop boolean attributes silently. We import booleans unchecked only after seeing one arrive
// in this account. Until then such rows are verified, or sent by batch update.
import { DAY_MS } from "../../../time.ts";
import type { Api } from "../api.ts";
import { findContact } from "./finding.ts";
import type { Import, Probe } from "./job.ts";
import type { Row } from "./row.ts";

const MEMORY = "imports keep booleans";
const PROOF_MS = 30 * DAY_MS;

export const booleanOf = (row: Row) =>
  Object.keys(row.attributes).find((name) => typeof row.attributes[name] === "boolean");

export function importsKeepBooleans(api: Api): Promise<boolean> {
  return api.host.remember(MEMORY, async () => ({ value: false, ttlMs: 1 }));
}

/** Runs before the import starts. */
export async function chooseProbe(api: Api, rows: Row[]): Promise<Import["probe"]> {
  const row = rows.findLast(booleanOf);
  const attribute = row && booleanOf(row);
  if (!row || !attribute || (await importsKeepBooleans(api))) return undefined;
  const before = await findContact(api, row.email);
  return before?.attributes?.[attribute] == null ? { position: row.position, attribute } : "none";
}

export async function booleansArrived(api: Api, probe: Probe | "none", matches: string[]): Promise<boolean> {
  if (await importsKeepBooleans(api)) return true;
  if (probe === "none") return false;
  const after = await findContact(api, matches[probe.position] ?? "");
  if (after?.attributes?.[probe.attribute] == null) return false;
  return api.host.remember(MEMORY, async () => ({ value: true, ttlMs: PROOF_MS }), true);
}
