import { z } from "zod";
import { findPerson, notSearchedIn, notSearchedView, searchEach } from "../../connections/find-person.ts";
import type { OpenConnection } from "../../connections/open.ts";
import { collect } from "../../connections/person-search.ts";
import { callSyncObject } from "../../engine/object/client.ts";
import { OperationError } from "../../errors.ts";
import { eraseLocally } from "../../proposals/erasure/local.ts";
import { personOf } from "../../records/person.ts";
import { type DataRecord, foldMatch, valueAt } from "../../records/values.ts";
import type { Services } from "../../services.ts";
import { auditEntry } from "../../state/audit.ts";
import { listConnections } from "../../state/connections.ts";
import { connectionsOf } from "../../state/definition.ts";
import { type IdField, identifiesEverywhere, idFieldsOf, nameOf } from "../../state/identifiers.ts";
import { listSyncs, newestRevision, requireSync, type Sync } from "../../state/syncs.ts";
import { defineOperation } from "../operation.ts";
import { syncName } from "../syncs/inputs.ts";
import { requireEveryConnection } from "./inputs.ts";

const SHOWN_SYNCS = 20;

export const recordsErase = defineOperation({
  id: "records.erase",
  title: "Erase a person",
  description:
    "Removes a person, by match value such as an email, from every ledger and proposal, and keeps every sync from delivering them again. Cannot be undone. Deletes nothing at providers.",
  needs: "admin",
  hints: { readOnly: false, destructive: true, idempotent: true, openWorld: true },
  input: z.strictObject({
    match: z.string().trim().min(1).max(1000),
    sync: syncName.optional().describe("For an id: a sync that matches on it"),
  }),
  output: z.object({
    /** The syncs that had delivered them. */
    syncs: z.array(z.string()),
    proposals: z.number(),
    withdrawn: z.array(z.string()),
    /** The connections in which they were found, and those that had them and could not be searched. */
    remainsAt: z.array(z.string()),
    notSearched: z.array(notSearchedView),
    next: z.string(),
  }),
  async handler(input, { services, caller }) {
    requireEveryConnection(caller);
    const person = personOf(input.match);
    const match = person?.value ?? foldMatch(input.match);
    const connections = await listConnections(services, caller);
    const all = await listSyncs(services, caller);
    const named = input.sync === undefined ? undefined : await requireSync(services, caller, input.sync);
    let fields: IdField[] | undefined;
    let reached = all;
    if (!identifiesEverywhere(match)) {
      if (!named) throw await scopeNeeded(services, all, match);
      fields = idFieldsOf([named.live ?? named.draft], connections);
      const names = fields.map(nameOf);
      reached = all.filter(({ live, draft }) =>
        idFieldsOf([live ?? draft], connections).some((field) => names.includes(nameOf(field))),
      );
    }
    await auditEntry(services, caller, "records.erase", "a person");
    const { delivered, erased, withdrawn, sentTo } = await eraseLocally(services, match, reached, fields);

    const searched = connections.filter(({ id }) => !fields || fields.some(({ connection }) => connection.id === id));
    const results = await searchEach(services, searched, (provider) =>
      fields
        ? findById(provider, match, fields)
        : findPerson(provider, { kind: person?.kind ?? "email", value: match }),
    );
    // Where looking gave no answer, what Countersign itself sent or read there is the best evidence.
    const ends = delivered.map((sync) => (sync.live ?? newestRevision(sync)).definition).flatMap(connectionsOf);
    const holding = results.filter(
      ({ connection: { name }, found, notSearched }) =>
        found.size > 0 || (notSearched.length > 0 && [...ends, ...sentTo].includes(name)),
    );
    const remainsAt = holding.map(({ connection }) => connection.name);
    const notSearched = notSearchedIn(results);
    const where = fields?.map(({ connection, stream, field }) => `${field} of ${stream} at ${connection.name}`);
    const scope = where ? `It was erased only as the ${where.join(" and the ")}. ` : "";
    const remedy = person ? "records.requestErasure removes them there." : "Delete them there.";
    const left =
      remainsAt.length > 0
        ? `Nothing was removed at ${remainsAt.join(", ")}: ${remedy}`
        : "They were not found at any provider.";
    const next = scope + left + (notSearched.length > 0 ? " They may also be in what is listed as notSearched." : "");
    return { syncs: delivered.map(({ name }) => name), proposals: erased, withdrawn, remainsAt, notSearched, next };
  },
});

function findById(provider: OpenConnection, id: string, fields: IdField[]) {
  return collect(provider, id, async (search) => {
    for (const { stream, field } of fields.filter(({ connection }) => connection.name === provider.name)) {
      const holds = (record: DataRecord) => String(valueAt(record, field)) === id;
      await search.read(stream, { where: [{ field, op: "eq", value: id }], holds });
    }
  });
}

/** Names the syncs that have delivered the value, or all of them if none has. */
async function scopeNeeded(services: Services, syncs: Sync[], match: string): Promise<OperationError> {
  const holders = [];
  for (const sync of syncs) {
    if (await callSyncObject(services, sync.id, (object) => object.countDelivered([match]))) holders.push(sync);
  }
  const candidates = (holders.length > 0 ? holders : syncs).slice(0, SHOWN_SYNCS).map((sync) => {
    const { definition, matchOn } = sync.live ?? newestRevision(sync);
    return `${sync.name} (${matchOn} of ${definition.destination.stream} at ${definition.destination.connection})`;
  });
  return new OperationError(
    "invalid_input",
    "sync: this is not an email address or a phone number with its country code, so it can stand for other records elsewhere. Nothing was erased.",
    candidates.length > 0
      ? `Give as sync the one in which it identifies the person: ${candidates.join(", ")}.`
      : "There is no sync. Erase the person's email address instead.",
  );
}
