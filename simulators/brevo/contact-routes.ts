import { type Context, Hono } from "hono";
import { z } from "zod";
import type { ContactBook } from "./contact-book.ts";
import { after, bodyOf, invalid, missing, pageOf, Refusal } from "./protocol.ts";
import type { Contact } from "./state.ts";

const change = z.object({
  email: z.string().optional(),
  ext_id: z.string().optional(),
  attributes: z.record(z.string(), z.unknown()).optional(),
  listIds: z.array(z.int()).optional(),
  unlinkListIds: z.array(z.int()).optional(),
  emailBlacklisted: z.boolean().optional(),
  smsBlacklisted: z.boolean().optional(),
  forceMerge: z.boolean().optional(),
});
const creation = change.extend({ updateEnabled: z.boolean().optional() });
const batch = z.object({
  contacts: z
    .array(change.extend({ id: z.int().optional(), sms: z.string().optional() }))
    .min(1)
    .max(100),
});

const identifierTypes: Record<string, string> = {
  email_id: "email",
  contact_id: "id",
  ext_id: "EXT_ID",
  phone_id: "SMS",
  whatsapp_id: "WHATSAPP",
  landline_number_id: "LANDLINE_NUMBER",
};

export function contactPage(c: Context, contacts: Contact[], most: number): Response {
  const changed = after(c, "modifiedSince", contacts, (contact) => contact.modifiedAt);
  const found = after(c, "createdSince", changed, (contact) => contact.createdAt);
  return c.json({
    contacts: pageOf(c, found, 50, most).map(({ unsubscribedAt: _, ...shown }) => shown),
    count: found.length,
  });
}

export function contactRoutes(book: ContactBook): Hono {
  const app = new Hono();

  function named(c: Context): Contact {
    const identifier = c.req.param("identifier") ?? "";
    const type = c.req.query("identifierType") ?? (identifier.includes("@") ? "email_id" : "contact_id");
    return book.find(identifierTypes[type] ?? invalid("Invalid identifierType"), identifier) ?? missing("Contact");
  }

  app.get("/contacts", (c) => {
    const ids = c.req.queries("ids")?.map(Number);
    if (ids && (ids.length > 20 || ids.some(Number.isNaN))) invalid("ids takes at most 20 numbers");
    const listIds = c.req.queries("listIds")?.map(Number);
    const [, name, wanted] = /^equals\((\w+),"?(.*?)"?\)$/.exec(c.req.query("filter") ?? "") ?? [];
    const contacts = book
      .all()
      .filter((contact) => !ids || ids.includes(contact.id))
      .filter((contact) => !listIds || listIds.some((id) => contact.listIds.includes(id)))
      .filter((contact) => !name || String(contact.attributes[name]) === wanted);
    return contactPage(c, contacts, 1000);
  });

  app.post("/contacts", async (c) => {
    const body = await bodyOf(c, creation);
    const [name, value] = body.email
      ? ["email", body.email]
      : body.ext_id
        ? ["EXT_ID", body.ext_id]
        : ["SMS", body.attributes?.SMS];
    const existing = body.updateEnabled ? book.find(name, value) : undefined;
    const { id } = book.prepare(existing, body)();
    return existing ? c.body(null, 204) : c.json({ id }, 201);
  });

  app.post("/contacts/batch", async (c) => {
    const { contacts: rows } = await bodyOf(c, batch);
    const found = rows.map(({ email, id, sms }) => {
      const keys = Object.entries({ email, id, SMS: sms }).filter(([, value]) => value !== undefined);
      return keys[0] && keys.length === 1 ? book.find(...keys[0]) : invalid("Give one of email, id and sms");
    });
    const misses = found.flatMap((contact, index) => (contact ? [] : [index]));
    if (misses.length > 0) throw new Refusal(404, "document_not_found", `No contact found for indexes ${misses}`);
    for (const [index, row] of rows.entries()) book.prepare(found[index], row);
    // Two rows can still clash with each other, and then the rows before them stay written.
    for (const [index, row] of rows.entries()) book.prepare(found[index], row)();
    return c.body(null, 204);
  });

  app.get("/contacts/:identifier", (c) => {
    const { unsubscribedAt: eventTime, ...shown } = named(c);
    const unsubscriptions = { userUnsubscription: [{ eventTime }], adminUnsubscription: [] };
    return c.json({ ...shown, statistics: eventTime ? { unsubscriptions } : {} });
  });

  app.put("/contacts/:identifier", async (c) => {
    const body = await bodyOf(c, change);
    book.prepare(named(c), body)();
    return c.body(null, 204);
  });

  app.delete("/contacts/:identifier", (c) => {
    book.remove(named(c));
    return c.body(null, 204);
  });

  return app;
}
