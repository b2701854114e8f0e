// Imports are reported to drop boolean attributes silently, and `false` above all. We import a boolean unchecked only
// after seeing that value, or a `false`, arrive in this account. Until then one row of each import is verified.
import { DAY_MS } from "../../../time.ts";
import type { Api } from "../api.ts";
import { findContact } from "./finding.ts";
import type { Import, Probe } from "./job.ts";
import type { Row } from "./row.ts";

const PROOF_MS = 30 * DAY_MS;

const memoryOf = (value: unknown) => `imports keep ${value}`;

function importsKeep(api: Api, value: boolean): Promise<boolean> {
  return api.host.remember(memoryOf(value), async () => ({ value: false, ttlMs: 1 }));
}

/** Runs before the import starts. */
export async function chooseProbe(api: Api, rows: Row[]): Promise<Import["probe"]> {
  for (const value of [false, true]) {
    const attributeOf = ({ attributes }: Row) => Object.keys(attributes).find((name) => attributes[name] === value);
    const row = rows.findLast(attributeOf);
    const attribute = row && attributeOf(row);
    if (!row || !attribute) continue;
    if ((await importsKeep(api, false)) || (value && (await importsKeep(api, true)))) return undefined;
    const before = await findContact(api, row.email);
    return before?.attributes?.[attribute] == null ? { position: row.position, attribute } : "none";
  }
}

export async function booleansArrived(api: Api, probe: Probe | "none", matches: string[]): Promise<boolean> {
  if (await importsKeep(api, false)) return true;
  if (probe === "none") return false;
  const arrived = (await findContact(api, matches[probe.position] ?? ""))?.attributes?.[probe.attribute];
  if (arrived == null) return false;
  return api.host.remember(memoryOf(arrived), async () => ({ value: true, ttlMs: PROOF_MS }), true);
}
