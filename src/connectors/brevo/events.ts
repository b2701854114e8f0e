// https://developers.brevo.com/docs/event-endpoints. An event has no id, so Brevo records each one as often as it is sent.
import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { type Field, foldMatch } from "../../records/values.ts";
import type { Stream } from "../contract/connector.ts";
import { NO_CONTACT, NO_MATCH, type Outcome, type WriteRecord } from "../contract/destination.ts";
import { notSent } from "../shared/keyless.ts";
import type { Api } from "./api.ts";
import { findContacts } from "./contacts/finding.ts";

const MAX_PROPERTIES_BYTES = 50_000;

export const eventName = z.string().regex(/^[\w-]{1,255}$/, "an event's name is letters, digits, - and _");
export const eventProperties = z
  .record(z.string(), z.unknown())
  .refine((given) => Buffer.byteLength(JSON.stringify(given)) <= MAX_PROPERTIES_BYTES, "Brevo takes at most 50 KB");

const event = z.object({
  email: z.string().transform(foldMatch),
  event: eventName,
  at: z.string(),
  properties: eventProperties.nullish(),
});

export function bodyOfEvent({
  email,
  event: name,
  at,
  properties,
}: Omit<z.infer<typeof event>, "at"> & { at?: string }) {
  return {
    event_name: name,
    identifiers: { email_id: email },
    event_properties: (properties ?? undefined) as Brevo.CreateEventRequest["event_properties"],
    event_date: at,
  } satisfies Brevo.CreateEventRequest;
}

const fields: Field[] = [
  { name: "email", type: "email", required: true, description: "Of an existing contact" },
  { name: "event", type: "string", required: true, description: "Letters, digits, - and _" },
  { name: "at", type: "datetime", required: true, description: "When it happened" },
  { name: "properties", type: "json" },
];

/** Brevo gives the positions of the events that it did not take. */
const partialResult = z.object({ errors: z.array(z.object({ eventIndex: z.array(z.int()) })) });

export function eventStream(api: Api): Stream {
  /** The contacts that `withoutContact` has found. The write that follows need not look them up again. */
  const confirmed = new Set<string>();
  return {
    description: 'Events on contacts, which can start automations. A sync writes them with mode "append"',
    fields: async () => fields,
    destination: {
      keyless: true,
      defaultMatchOn: NO_MATCH,
      eventTime: "at",
      eventName: "event",
      // A request takes 512 KB, and a character up to three bytes.
      batch: { records: 200, bytes: 160_000 },
      fields: async () => fields,
      async withoutContact(records, maxRequests) {
        const emailOf = ({ values }: Pick<WriteRecord, "values">) => foldMatch(String(values.email));
        const contacts = await findContacts(api, records.map(emailOf), maxRequests);
        for (const [email, found] of contacts) confirmed[found ? "add" : "delete"](email);
        return new Set(records.filter((each) => contacts.get(emailOf(each)) === null).map(({ match }) => match));
      },
      write: (_, records) => writeEvents(api, records, confirmed),
    },
  };
}

async function writeEvents(api: Api, records: WriteRecord[], confirmed: Set<string>): Promise<Outcome[]> {
  const parsed = records.map(({ values }) => event.safeParse(values));
  const emails = new Set(parsed.flatMap(({ data }) => data?.email ?? []));
  const unconfirmed = [...emails].filter((email) => !confirmed.delete(email));
  let contacts: Awaited<ReturnType<typeof findContacts>>;
  try {
    contacts = await findContacts(api, unconfirmed);
  } catch (error) {
    return notSent(records, error);
  }
  const outcomes = parsed.map(({ data, error }): Outcome => {
    if (!data) return { status: "rejected", reason: `invalid_value:${String(error.issues[0]?.path[0])}` };
    // An event for an unknown address would create a contact who can be mailed.
    return contacts.get(data.email) === null
      ? { status: "rejected", reason: NO_CONTACT }
      : { status: "ok", created: true };
  });
  const sent = parsed.flatMap(({ data }, position) =>
    data && outcomes[position]?.status === "ok" ? { data, position } : [],
  );
  if (sent.length === 0) return outcomes;
  const json = { events: sent.map(({ data }) => bodyOfEvent(data)) };
  const reply = await api.send({ method: "POST", path: "/events/batch", json });
  for (const index of partialResult.safeParse(reply.json).data?.errors.flatMap(({ eventIndex }) => eventIndex) ?? []) {
    const { position } = sent[index] ?? {};
    if (position !== undefined) outcomes[position] = { status: "rejected", reason: "refused" };
  }
  return outcomes;
}
