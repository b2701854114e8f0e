import { z } from "zod";
import { OperationError, suggest } from "../../errors.ts";
import type { ObjectType } from "./api.ts";
import { type CrmObject, HUBSPOT_ID } from "./objects.ts";
import type { Properties, Property } from "./properties.ts";

export const recordId = z.string().regex(HUBSPOT_ID, "an id is the number that a read gives as id");

const value = z.union([z.string().max(65_536), z.number(), z.boolean(), z.array(z.string()), z.null()]);

export const propertyValues = z
  .record(z.string(), value)
  .refine((given) => Object.keys(given).length > 0, "name at least one property")
  .describe("By internal name. Null clears a property");

export const NOUN: Record<ObjectType, string> = { contacts: "contact", companies: "company", deals: "deal" };

/** The property by which a person knows a record. */
export const LABEL: Record<ObjectType, string> = { contacts: "email", companies: "name", deals: "dealname" };

export function labelOf(type: ObjectType, { id, properties }: CrmObject): string {
  return `${properties[LABEL[type]] ?? NOUN[type]} (${id})`;
}

export function noSuchRecord(type: ObjectType, id: string): OperationError {
  const message = `id: HubSpot has no ${NOUN[type]} ${id}. It may have been deleted or merged.`;
  return new OperationError("invalid_input", message, `Find the id with hubspot.read on "${type}".`);
}

const shapes: Partial<Record<Property["type"], [z.ZodType, string]>> = {
  number: [z.union([z.number(), z.string().regex(/^-?\d+(\.\d+)?$/)]), "a number"],
  boolean: [z.boolean(), "true or false"],
  date: [z.iso.date(), "a date such as 2027-01-31"],
  datetime: [z.iso.datetime({ offset: true }), "a time such as 2027-01-31T09:00:00Z"],
  email: [z.email(), "an email address"],
  array: [z.array(z.string()), "a list"],
};

/** Refuses at propose what HubSpot would refuse only after a person has approved it. */
export function requireWritable(known: Properties, values: Record<string, unknown>): void {
  const writable = [...known.values()].filter(({ readOnly }) => !readOnly).map(({ name }) => name);
  for (const [name, given] of Object.entries(values)) {
    const fault = (cause: string, next?: string) =>
      new OperationError("invalid_input", `properties.${name}: ${cause}.`, next);
    const property = known.get(name);
    if (!property) throw fault("HubSpot has no such property", suggest(name, writable));
    if (property.readOnly) throw fault("HubSpot sets this property itself", "Leave it out.");
    if (given === null) continue;
    const [shape, wanted] = shapes[property.type] ?? [];
    if (shape?.safeParse(given).success === false) throw fault(`it takes ${wanted}`, "Correct the value.");
    if (property.options?.includes(String(given)) === false) {
      throw fault("this is not one of its options", suggest(String(given), property.options));
    }
  }
}
