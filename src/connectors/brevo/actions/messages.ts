import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { OperationError } from "../../../errors.ts";
import { type Action, defineAction, type Message } from "../../contract/action.ts";
import type { ProviderFault } from "../../contract/provider-error.ts";
import { faultOf } from "../../shared/http-faults.ts";
import { preconditionOf, requirePrecondition } from "../../shared/precondition.ts";
import { type Api, errorOf } from "../api.ts";
import { findContact, findContacts } from "../contacts/finding.ts";
import { bodyOfEvent, eventName, eventProperties } from "../events.ts";
import { TemplateFiller } from "../template.ts";
import { address, label, people, SHOWN, values } from "./inputs.ts";

/** Brevo remembers a key for 30 minutes by its guide, and for 15 by its changelog. */
const KEY_LIFETIME_MS = 14 * 60_000;

/** An address, alone or with a name. */
export const party = z
  .union([address, z.strictObject({ email: address, name: label.optional() })])
  .transform((given): { email: string; name?: string } => (typeof given === "string" ? { email: given } : given));

export const storedMessage = z.object({
  name: z.string().optional(),
  subject: z.string().optional(),
  htmlContent: z.string().optional(),
  sender: z.object({ email: z.string().optional(), name: z.string().nullish() }).optional(),
  replyTo: z.string().nullish(),
  toField: z.string().nullish(),
});

type Party = { email?: string; name?: string | null };

/** The address comes first and all is on one line, so that a name cannot pass for one. */
export const partyText = ({ email, name }: Party = {}) =>
  email && name ? `${email} (${name.replace(/\s+/g, " ")})` : email;

/** A stored message has a placeholder in place of the account's default. */
export const replyAddress = (stored?: string | null) => (stored?.includes("@") ? stored : undefined);

/** The message with its parameters filled in, and notes on what could not be. */
export function asSent(message: Message, params?: Record<string, unknown>): { message: Message; notes: string[] } {
  const filler = new TemplateFiller(params);
  const filled = {
    subject: filler.fill(message.subject, "text"),
    previewText: filler.fill(message.previewText, "text"),
    html: filler.fill(message.html, "html"),
    text: filler.fill(message.text, "text"),
  };
  return { message: { ...message, ...filled }, notes: filler.notes() };
}

export async function templateOf(api: Api, id: number, precondition?: string): Promise<z.infer<typeof storedMessage>> {
  const found = await api.find(storedMessage, `/smtp/templates/${id}`);
  requirePrecondition(precondition, found, "The template");
  if (found) return found;
  const next = 'Read the stream "templates" for their ids.';
  throw new OperationError("invalid_input", "input.templateId: Brevo has no such template.", next);
}

export function sendEmail(api: Api): Action {
  const parties = z.preprocess(
    (given) => (given === undefined ? given : [given].flat()),
    z.array(party).min(1).max(99),
  );
  return defineAction({
    description: "Send one transactional email: a templateId, or sender, subject and content.",
    input: z
      .strictObject({
        to: parties.describe("All see each other"),
        cc: parties.optional(),
        bcc: parties.optional(),
        sender: party.optional(),
        replyTo: party.optional(),
        subject: z.string().min(1).max(998).optional(),
        htmlContent: z.string().min(1).optional(),
        textContent: z.string().min(1).optional(),
        templateId: z.int().positive().optional(),
        params: values.optional().describe("Template variables"),
        tags: z.array(label).max(10).optional(),
      })
      .refine((mail) => mail.templateId ?? (mail.sender && mail.subject && (mail.htmlContent ?? mail.textContent)), {
        message: "give a templateId, or sender, subject and htmlContent or textContent",
      })
      .refine((mail) => !(mail.templateId && (mail.htmlContent ?? mail.textContent)), {
        path: ["templateId"],
        message: "Brevo ignores the content beside a template, so give one of the two",
      }),
    risk: "high",
    repeat: { withinMs: KEY_LIFETIME_MS },
    hazards: () => ["sends_message"],
    summary(mail) {
      const subject = new TemplateFiller(mail.params).fill(mail.subject, "text");
      return `Send ${subject ? `the email "${subject}"` : `email template ${mail.templateId}`} to ${people(recipients(mail))}`;
    },
    precondition: async ({ templateId }) =>
      templateId ? preconditionOf(await templateOf(api, templateId)) : undefined,
    async preview(mail, precondition) {
      const template = mail.templateId ? await templateOf(api, mail.templateId, precondition) : {};
      const contacts = [...(await findContacts(api, recipients(mail), SHOWN))];
      const blocked = contacts
        .filter(([, found]) => found?.emailBlacklisted)
        .map(([email]) => `${email} has unsubscribed from campaigns, and would get this email all the same.`);
      const texts = (parties?: Party[]) => parties?.flatMap((each) => partyText(each) ?? []);
      const written = {
        from: partyText(mail.sender ?? template.sender),
        replyTo: partyText(mail.replyTo) ?? replyAddress(template.replyTo),
        to: texts(mail.to) ?? [],
        cc: texts(mail.cc),
        bcc: texts(mail.bcc),
        subject: mail.subject ?? template.subject,
        html: mail.htmlContent ?? template.htmlContent,
        text: mail.textContent,
      };
      const { message, notes } = asSent(written, mail.params);
      return { message, notes: [...blocked, ...notes] };
    },
    async run(mail, { idempotencyKey, precondition }) {
      if (mail.templateId) await templateOf(api, mail.templateId, precondition);
      const json: Brevo.SendTransacEmailRequest = { ...mail, headers: { idempotencyKey } };
      const reply = await api.send({ method: "POST", path: "/smtp/email", json, accept: [400] });
      if (reply.status !== 400) return { reply: reply.json, httpStatus: reply.status };
      // Brevo refuses a key that it has seen, which means that an earlier attempt went out.
      if (errorOf(reply).code === "duplicate_parameter") return { reply: { alreadySent: true } };
      throw api.host.error(faultOf(reply) as ProviderFault);
    },
  });
}

function recipients(mail: Partial<Record<"to" | "cc" | "bcc", { email: string }[]>>): string[] {
  return [mail.to, mail.cc, mail.bcc].flatMap((parties = []) => parties.map(({ email }) => email));
}

export function trackEvent(api: Api): Action {
  return defineAction({
    description: "Record an event on an existing contact. It may start automations.",
    input: z.strictObject({
      email: address,
      event: eventName,
      properties: eventProperties.optional(),
      at: z.iso.datetime({ offset: true }).optional(),
    }),
    risk: "medium",
    repeat: "never",
    summary: ({ email, event }) => `Record the event ${event} for ${email}`,
    async preview({ email, event, properties }) {
      const notes = ["An event can start automations, which may send messages."];
      if (!(await findContact(api, email)))
        notes.push("Brevo has no such contact yet; applying fails unless it has by then.");
      return { changes: [{ label: `${event} for ${email}`, before: null, after: properties ?? {} }], notes };
    },
    async run({ email, event, properties, at }) {
      if (!(await findContact(api, email))) {
        const message = "input.email: Brevo has no such contact, and an event would create one who can be mailed.";
        throw new OperationError("invalid_input", message, "Propose upsert_contact first, if the person has agreed.");
      }
      const json = bodyOfEvent({ email, event, properties, at });
      return { httpStatus: (await api.send({ method: "POST", path: "/events", json })).status };
    },
  });
}
