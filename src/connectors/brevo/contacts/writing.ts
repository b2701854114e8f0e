import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import type { Outcome, WriteRecord } from "../../contract/destination.ts";
import { isFault, ProviderError } from "../../contract/provider-error.ts";
import { parseReply } from "../../shared/reply.ts";
import type { Api } from "../api.ts";
import { type Attributes, attributesOf } from "../attributes.ts";
import { holdingListId, requireListsRemain } from "../lists.ts";
import { booleanOf, chooseProbe, importsKeepBooleans } from "./booleans.ts";
import { updateExisting, writeDirectly } from "./direct.ts";
import type { ImportJob } from "./job.ts";
import { clears, DIRECT_REQUESTS, route } from "./routing.ts";
import { type Row, rowOf } from "./row.ts";
import { guardRows } from "./suppression.ts";

const accepted = z.object({ processId: z.number() });

/** Writes contacts by the routes that take the fewest requests and still give an outcome for each. */
export async function writeContacts(api: Api, records: WriteRecord[]): Promise<Outcome[] | { jobId: string }> {
  const bare = records.every(({ values }) => Object.keys(values).every((name) => name === "email"));
  const attributes: Attributes = bare ? new Map() : await attributesOf(api);
  const rows = records.map((record, position) => rowOf(record, position, attributes));
  await guardRows(api, rows);
  const trusted = rows.length <= DIRECT_REQUESTS || (await importsKeepBooleans(api));
  const importable = (row: Row) =>
    !row.fault && !row.renameFrom && !records[row.position]?.again && (trusted || !row.known || !booleanOf(row));

  const outcomes: Outcome[] = [];
  const settled: ImportJob["settled"] = [];
  const report = (row: Row, outcome: Outcome) => {
    outcomes[row.position] = outcome;
    settled.push([row.position, outcome]);
  };
  // An import would put a contact that joins no list on the holding list, and would create one without its opt-outs.
  const updatedFirst = (row: Row) =>
    !row.fault && !row.renameFrom && (row.recorded || (row.known && row.listIds.length === 0));
  const remaining = [
    ...rows.filter((row) => !updatedFirst(row)),
    ...(await updateExisting(api, rows.filter(updatedFirst), report)),
  ];
  const { direct, imports } = route(remaining.filter(importable));
  // Imports start last, because an error after one had started would lose its job id.
  await writeDirectly(api, [...remaining.filter((row) => !importable(row)), ...direct], report);
  if (imports.length === 0) return outcomes;

  const job: ImportJob = { startedAt: api.host.now(), imports: [], settled };
  for (const group of imports.toSorted((a, b) => b.length - a.length)) {
    const positions = job.imports.length > 0 ? group.map((row) => row.position) : undefined;
    try {
      job.imports.push({ positions, probe: await chooseProbe(api, group), processId: await start(api, group) });
    } catch (error) {
      if (!positions || !(error instanceof ProviderError)) throw error;
      // An import whose response was lost may still run, and must not be overtaken by a second write.
      const again = !isFault(error, "unavailable") || undefined;
      for (const row of group) report(row, { status: "failed", reason: error.fault.reason, again });
    }
  }
  return { jobId: JSON.stringify(job) };
}

/** All of `rows` have the same blocks and lists. */
async function start(api: Api, rows: Row[]): Promise<number> {
  const { blocks, listIds } = rows[0] as Row;
  const erases = rows.some(clears);
  const blanked = (row: Row) =>
    Object.fromEntries(Object.entries(row.attributes).map(([name, value]) => [name, value ?? ""]));
  const jsonBody = rows.map((row) => ({ email: row.email, attributes: erases ? blanked(row) : row.attributes }));
  const send = async (into: number[]) => {
    const json: Brevo.ImportContactsRequest = {
      jsonBody,
      listIds: into,
      updateExistingContacts: true,
      emptyContactsAttributes: erases,
      // Otherwise every import emails the account's owner.
      disableNotification: true,
      ...(blocks.emailBlacklisted && { emailBlacklist: true }),
      ...(blocks.smsBlacklisted && { smsBlacklist: true }),
    };
    const reply = await api.send({ method: "POST", path: "/contacts/import", json });
    return parseReply(api.host, accepted, reply.json).processId;
  };

  const holding = listIds.length === 0 ? await holdingListId(api) : undefined;
  try {
    return await send(holding === undefined ? listIds : [holding]);
  } catch (error) {
    if (!isFault(error, "refused", "not_found")) throw error;
    await requireListsRemain(api, listIds);
    const renewed = holding && (await holdingListId(api, true));
    if (renewed && renewed !== holding) return send([renewed]);
    throw error;
  }
}
