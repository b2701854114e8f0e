import { Hono } from "hono";
import { z } from "zod";
import type { Portal, Stored, Values } from "./portal.ts";
import { type ObjectType, valueFault } from "./properties.ts";
import { batchResponse, invalid, notFound, OBJECTS, type Problem, refusal, requireBatch, typeIn } from "./protocol.ts";
import { isUnique, requireIdProperty } from "./reads.ts";

const input = z.strictObject({
  id: z.string().optional(),
  idProperty: z.string().optional(),
  objectWriteTraceId: z.string().optional(),
  properties: z.record(z.string(), z.string()).default({}),
  associations: z.array(z.unknown()).optional(),
});
const batch = z.strictObject({ inputs: z.array(input) });

const GROUPS = { contacts: "contactinformation", companies: "companyinformation", deals: "dealinformation" };
const newProperty = z.strictObject({
  name: z.string().regex(/^(?!hs_)[a-z][a-z\d_]*$/),
  label: z.string().min(1),
  groupName: z.string(),
  type: z.enum(["string", "number", "bool", "date", "datetime", "enumeration"]),
  fieldType: z.enum(["text", "number", "booleancheckbox", "date", "select", "checkbox"]),
  options: z.array(z.object({ label: z.string(), value: z.string() })).default([]),
  hasUniqueValue: z.boolean().optional(),
});

export function writeRoutes(portal: Portal) {
  const { definitions, find, show, add, update, remove } = portal;

  /** A bad value is described as JSON inside the message, and a missing one in `errors`. */
  function problemOf(type: ObjectType, values: Values, record?: Stored): Problem | undefined {
    for (const [name, value] of Object.entries(values)) {
      const definition = definitions[type].find((each) => each.name === name);
      const error = valueFault(definition, value);
      const details = JSON.stringify([{ isValid: false, message: `${value} was not valid.`, error, name }]);
      if (error) return { category: "VALIDATION_ERROR", message: `Property values were not valid: ${details}` };
      const holder = value && isUnique(portal, type, name) && find(type, value, name);
      if (holder && holder !== record)
        return { category: "CONFLICT", message: `Already exists. Existing ID: ${holder.id}` };
    }
    const lacking = !record && definitions[type].find(({ name, required }) => required && !values[name]);
    if (!lacking) return undefined;
    const errors = [
      { message: "Required.", code: "MISSING_REQUIRED_PROPERTY", context: { propertyName: [lacking.name] } },
    ];
    return { category: "VALIDATION_ERROR", message: "A required property is missing.", errors };
  }

  const refuse = (problem: Problem) => refusal(problem.category === "CONFLICT" ? 409 : 400, problem);

  return new Hono()
    .post("/crm/properties/2026-09/:type", async (c) => {
      const [type, { label, groupName, options, ...given }] = [typeIn(c.req), newProperty.parse(await c.req.json())];
      if (groupName !== GROUPS[type]) throw invalid(`Group ${groupName} does not exist.`);
      const values = options.map(({ value }) => value);
      if (given.type === "bool" && values.toSorted().join() !== "false,true")
        throw invalid("Boolean properties must have exactly two options, with the values true and false.");
      if (definitions[type].some(({ name }) => name === given.name))
        throw refusal(409, { category: "OBJECT_ALREADY_EXISTS", message: `A property named ${given.name} exists.` });
      portal.define(type, { ...given, ...(values.length > 0 && { options: values }) });
      return c.json({ ...given, label, groupName, options }, 201);
    })
    .delete("/crm/properties/2026-09/:type/:name", (c) => {
      const [type, name] = [typeIn(c.req), c.req.param("name")];
      definitions[type] = definitions[type].filter((each) => each.name !== name);
      for (const { properties } of portal.records[type].values()) delete properties[name];
      return c.body(null, 204);
    })
    .post(OBJECTS, async (c) => {
      const [type, { properties }] = [typeIn(c.req), input.parse(await c.req.json())];
      const problem = problemOf(type, properties);
      if (problem) throw refuse(problem);
      return c.json(show(type, add(type, properties).properties, Object.keys(properties)), 201);
    })
    .post(`${OBJECTS}/gdpr-delete`, async (c) => {
      const { objectId } = z.object({ objectId: z.string() }).parse(await c.req.json());
      // Whether the address's consent goes with the contact is not documented, so here it does.
      portal.optOuts.delete(find("contacts", objectId)?.properties.email ?? "");
      remove("contacts", objectId);
      return c.body(null, 204);
    })
    .post(`${OBJECTS}/batch/archive`, async (c) => {
      const [type, { inputs }] = [typeIn(c.req), batch.parse(await c.req.json())];
      requireBatch(inputs.map(({ id }) => id));
      for (const { id = "" } of inputs) remove(type, find(type, id)?.id ?? id);
      return c.body(null, 204);
    })
    .post(`${OBJECTS}/batch/:route{(?:create|update|upsert)}`, async (c) => {
      const [type, route, { inputs }] = [typeIn(c.req), c.req.param("route"), batch.parse(await c.req.json())];
      requireBatch(inputs.map(({ id }) => id));
      if (route === "update" && inputs.some(({ properties }) => Object.keys(properties).length === 0)) {
        throw invalid("No properties found to update, please provide at least one.");
      }
      const rows = inputs.map(({ id, idProperty, properties, objectWriteTraceId }) => {
        requireIdProperty(portal, type, idProperty);
        const record = id === undefined ? undefined : find(type, id, idProperty);
        const values = idProperty && id && !record ? { [idProperty]: id, ...properties } : properties;
        return { id, record, values, objectWriteTraceId, problem: problemOf(type, values, record) };
      });
      // Only create and upsert are known to tell the bad rows from the good, and only when every row has a trace id.
      const traced = route !== "update" && rows.every(({ objectWriteTraceId }) => objectWriteTraceId);
      const fatal = !traced && rows.find(({ problem }) => problem)?.problem;
      if (fatal) throw refuse(fatal);

      const results: object[] = [];
      const problems: Problem[] = [];
      for (const { id = "", record, values, objectWriteTraceId = "" } of rows) {
        const problem = problemOf(type, values, record);
        if (route === "update" && !record) problems.push(notFound([id]));
        else if (problem) problems.push({ ...problem, context: { objectWriteTraceId: [objectWriteTraceId] } });
        else {
          const { properties } = record ? update(type, record.id, values) : add(type, values);
          const extra = { ...(traced && { objectWriteTraceId }), ...(route === "upsert" && { new: !record }) };
          results.push({ ...show(type, properties, Object.keys(values)), ...extra });
        }
      }
      return batchResponse(results, problems, route === "create" ? 201 : 200);
    });
}
