import { z } from "zod";
import { OperationError, suggest } from "../../errors.ts";
import type { Field } from "../../records/values.ts";
import type { Destination, Existing, Outcome, Target } from "../contract/destination.ts";
import { chunks } from "../shared/chunks.ts";
import { type HubspotApi, MAX_BATCH, type ObjectType, objectsPath } from "./api.ts";
import { associationFields, associationsIn, associationValues } from "./association-fields.ts";
import { domainsPerRequest } from "./companies.ts";
import { optOutsOf } from "./consent.ts";
import { DOMAIN, domainOf } from "./domain.ts";
import { findAll, findForWrite, isByDomain, isOwnMatch, matchingView, matchNames, severalMatches } from "./matching.ts";
import { type CrmObject, recordOf } from "./objects.ts";
import { fieldOf, loadProperties, toText } from "./properties.ts";
import { propertyProvisioner } from "./provisioner.ts";
import { NOUN } from "./record-input.ts";
import { writeAssociated } from "./write-associated.ts";

export const LIFECYCLE_NOTE = "HubSpot moves lifecyclestage only forward, and ignores an earlier stage without a word.";

const DEFAULT_MATCH: Partial<Record<ObjectType, string>> = { contacts: "email", companies: DOMAIN };

export function requireAmong(names: string[], matchOn: string, path: string): void {
  if (names.includes(matchOn)) return;
  const next = names.length > 0 ? suggest(matchOn, names) : "Create a property in HubSpot that requires unique values.";
  throw new OperationError("invalid_input", `${path}: "${matchOn}" is not a unique property in HubSpot.`, next);
}

/** Moves records to the recycle bin. HubSpot answers alike for an id that is already there. */
export async function archive(api: HubspotApi, type: ObjectType, ids: string[]): Promise<void> {
  const json = { inputs: ids.map((id) => ({ id })) };
  await api.send(z.undefined(), { method: "POST", path: `${objectsPath(type)}/batch/archive`, json });
}

export function hubspotDestination(api: HubspotApi, type: ObjectType): Destination {
  const destination: Destination = {
    defaultMatchOn: DEFAULT_MATCH[type],
    matchingOn: (field) => (isByDomain(type, field) ? byDomain(destination) : undefined),
    batch: { records: MAX_BATCH, bytes: 1_000_000 },
    renames: true,
    provisioner: propertyProvisioner(api, type),
    async fields(mapped) {
      const writable = [...(await loadProperties(api, type)).values()].filter((each) => !each.readOnly);
      return [
        ...(await associationFields(api, type, mapped)),
        ...writable.map(fieldOf).map(withStoredForm).map(withDefault),
      ];
    },
    check: (target) => check(api, type, target),
    lookup: (target, matches, maxRequests) => lookUp(api, type, target, matches, maxRequests),
    write: (target, records) => writeAssociated(api, type, target, records),
    async remove({ matchOn }, matches) {
      const { found } = await findForWrite(await matchingView(api, type, matchOn), matchOn, matches);
      // A secondary address is part of a contact that someone else made or merged, which must stay.
      const ids = [...found].flatMap(([match, [only, other]]) =>
        only && !other && isOwnMatch(only, matchOn, match) ? only.id : [],
      );
      for (const run of chunks(ids, MAX_BATCH)) await archive(api, type, run);
      const refused: Outcome = { status: "rejected", reason: severalMatches(matchOn) };
      return matches.map((match) => (found.get(match)?.[1] ? refused : { status: "ok" }));
    },
  };
  return destination;
}

/** HubSpot respells a domain, and multiple choices have no order. */
function withStoredForm(field: Field): Field {
  if (field.name === DOMAIN) return { ...field, asStored: (value) => domainOf(value) ?? value };
  return field.type === "array" ? { ...field, asStored: (value) => toText(value).split(";").sort() } : field;
}

/** Two spellings of a domain are one match value, and a run learns of several matches as its plan did. */
function byDomain(destination: Destination): Destination {
  const normalise = (value: unknown) => (String(value).trim() === "" ? null : domainOf(value));
  const asKey = (field: Field) => (field.name === DOMAIN ? { ...field, normalise } : field);
  return {
    ...destination,
    lookupBeforeInsert: true,
    fields: async (mapped) => (await destination.fields(mapped))?.map(asKey) ?? null,
  };
}

async function check(api: HubspotApi, type: ObjectType, { matchOn, fields, missing }: Target): Promise<string[]> {
  if (!missing?.includes(matchOn))
    requireAmong(matchNames(type, await loadProperties(api, type)), matchOn, "destination.matchOn");
  const associations = associationsIn(type, fields);
  const twice = associations.find(({ to }, index) => associations.findIndex((each) => each.to === to) !== index);
  if (twice) {
    const message = `mapping.${twice.name}: another entry already says which ${twice.to} a ${NOUN[type]} has.`;
    throw new OperationError("invalid_input", message, "Keep one of the two.");
  }
  const notes = associations.map(
    ({ name, to }) =>
      `${name} replaces a ${NOUN[type]}'s ${to}, but for labelled ones. A ${NOUN[type]} whose ${NOUN[to]} is not in ` +
      `HubSpot is rejected, so a sync of ${to} must be turned on first.`,
  );
  return fields.includes("lifecyclestage") ? [LIFECYCLE_NOTE, ...notes] : notes;
}

async function lookUp(api: HubspotApi, type: ObjectType, target: Target, matches: string[], maxRequests: number) {
  const { matchOn, fields } = target;
  const associations = associationsIn(type, fields);
  const perRequest = isByDomain(type, matchOn) ? await domainsPerRequest(api) : MAX_BATCH;
  const asked = matches.slice(0, Math.ceil(maxRequests / (1 + 2 * associations.length)) * perRequest);
  const view = await matchingView(api, type, matchOn, fields);
  const found = await findAll(view, matchOn, asked);
  const ids = [...found.values()].flat().map(({ id }) => id);
  const associated = new Map<string, Map<string, unknown>>();
  for (const field of associations) associated.set(field.name, await associationValues(api, field, ids));

  const existing = (match: string, [object, other]: CrmObject[] = []): Existing | null => {
    if (!object) return null;
    if (other) return { values: {}, refusal: severalMatches(matchOn) };
    const record = recordOf(view, object);
    const values = Object.fromEntries(
      fields.map((name) => [name, associated.get(name)?.get(object.id) ?? record[name]]),
    );
    // A write leaves a record's own address or domain alone, so another one that finds it is no difference.
    if (!isOwnMatch(object, matchOn, match) || isByDomain(type, matchOn)) values[matchOn] = match;
    return { values, optOuts: optOutsOf(object), createdAt: Date.parse(object.createdAt ?? "") || 0 };
  };
  return new Map(asked.map((match) => [match, existing(match, found.get(match))]));
}

/** HubSpot fills these in when it creates a record. A merge shows in the additional addresses or domains. */
const FILLED = /^(hs_(?!lead_status$|additional_).*|lifecyclestage|createdate|pipeline|deal_currency_code)$/;

const withDefault = (field: Field): Field => (FILLED.test(field.name) ? { ...field, hasDefault: true } : field);
