import { z } from "zod";
import { foldMatch } from "../../records/values.ts";
import { type Action, defineAction } from "../contract/action.ts";
import { type HubspotApi, objectType } from "./api.ts";
import { optOutsOf } from "./consent.ts";
import { LIFECYCLE_NOTE, requireAmong } from "./destination.ts";
import { findMatches, isOwnMatch, matchingView, uniqueNames } from "./matching.ts";
import { recordOf } from "./objects.ts";
import { ID } from "./properties.ts";
import { LABEL, labelOf, NOUN, noSuchRecord, propertyValues, recordId, requireWritable } from "./record-input.ts";
import { touchedObject } from "./touched.ts";
import { writeObjects } from "./write.ts";

const shape = z.strictObject({
  stream: objectType,
  id: recordId.optional().describe("To update the record that has this id"),
  matchOn: z.string().max(100).optional().describe("Otherwise, the unique property that finds it. Default: email"),
  properties: propertyValues,
});
type Input = z.infer<typeof shape>;

function matchOf({ id, matchOn = "email", properties }: Input) {
  return id ? { matchOn: ID, match: id } : { matchOn, match: foldMatch(String(properties[matchOn] ?? "")) };
}

const input = shape
  .refine(({ id, matchOn }) => !(id && matchOn), "give id or matchOn, not both")
  .refine((given) => matchOf(given).match !== "", "give id, or a value in properties for matchOn");

export function upsertRecord(api: HubspotApi): Action {
  async function find(given: Input) {
    const { matchOn, match } = matchOf(given);
    const fields = [...Object.keys(given.properties), LABEL[given.stream]];
    const view = await matchingView(api, given.stream, matchOn, fields);
    if (!given.id) requireAmong(uniqueNames(view.known), matchOn, "matchOn");
    return { view, object: (await findMatches(view, matchOn, [match])).get(match) };
  }

  async function changeOf(given: Input) {
    const { view, object } = await find(given);
    if (!object) return { object, before: null, after: given.id ? null : given.properties };
    const { [matchOf(given).matchOn]: unwritten, ...after } = given.properties;
    const record = recordOf(view, object);
    return { object, before: Object.fromEntries(Object.keys(after).map((name) => [name, record[name]])), after };
  }

  return defineAction({
    description: "Update a contact, company or deal by id, or create or update one by a unique property.",
    input,
    risk: "medium",
    repeat: "always",
    stream: ({ stream }) => stream,
    summary: (given) => `${given.id ? "Update" : "Create or update"} the ${NOUN[given.stream]} ${matchOf(given).match}`,
    async check(given) {
      const { view, object } = await find(given);
      requireWritable(view.known, given.properties);
      if (given.id && !object) throw noSuchRecord(given.stream, given.id);
    },
    async preview(given) {
      const { object, before, after } = await changeOf(given);
      const { matchOn, match } = matchOf(given);
      if (!object) return { changes: [{ label: match, before, after }] };
      const notes = [
        !isOwnMatch(object, matchOn, match) && `${match} leads to this record, which keeps its own id and address.`,
        optOutsOf(object).length > 0 && "This contact has opted out of email. That stays so, also under a new address.",
        "lifecyclestage" in given.properties && LIFECYCLE_NOTE,
      ].filter((note) => note !== false);
      return { changes: [{ label: labelOf(given.stream, object), before, after }], notes };
    },
    async *replaces(given) {
      yield await changeOf(given);
    },
    touches: (given) => touchedObject(api, given.stream, matchOf(given), given.properties),
    async run(given) {
      const { matchOn, match } = matchOf(given);
      const [outcome] = await writeObjects(api, given.stream, matchOn, [{ match, values: given.properties }]);
      if (outcome?.status === "ok") return { httpStatus: 200, reply: { id: outcome.id, created: outcome.created } };
      const reason = outcome?.reason ?? "no_outcome";
      const kind = outcome?.status === "rejected" ? "refused" : "unavailable";
      throw api.host.error({ kind, reason, summary: `HubSpot did not write the record (${reason}).` });
    },
  });
}
