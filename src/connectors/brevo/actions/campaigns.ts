import type { Brevo } from "@getbrevo/brevo";
import { z } from "zod";
import { OperationError } from "../../../errors.ts";
import { type Action, defineAction } from "../../contract/action.ts";
import { preconditionOf, requirePrecondition } from "../../shared/precondition.ts";
import type { Api, Route } from "../api.ts";
import { listIdsOf, type Reference, reference } from "../lists.ts";
import { address, describeList, label } from "./inputs.ts";
import { asSent, party, partyText, replyAddress, storedMessage, templateOf } from "./messages.ts";

const ids = z.array(z.number()).nullish();
/** These fields decide who receives what. An approval covers exactly these. */
const campaign = storedMessage.extend({
  id: z.number(),
  status: z.string(),
  recipients: z.object({ lists: ids, exclusionLists: ids, segments: ids, excludedSegments: ids }).optional(),
  previewText: z.string().nullish(),
  header: z.string().nullish(),
  footer: z.string().nullish(),
  attachmentFile: z.string().nullish(),
  attachmentUrl: z.string().nullish(),
  abTesting: z.boolean().nullish(),
  subjectA: z.string().nullish(),
  subjectB: z.string().nullish(),
});
const campaignPage = z.object({ campaigns: z.array(campaign).nullish() });

/** A name is searched for among the newest drafts, which include any that was just created. */
async function draftOf(route: Route, wanted: Reference, precondition?: string): Promise<z.infer<typeof campaign>> {
  const drafts =
    typeof wanted === "number"
      ? [await route.find(campaign, `/emailCampaigns/${wanted}`)]
      : (await route.get(campaignPage, "/emailCampaigns", { status: "draft", limit: 100, sort: "desc" })).campaigns;
  const named = (drafts ?? []).flatMap((each) => (each && (each.id === wanted || each.name === wanted) ? each : []));
  const [found] = named;
  if (named.length > 1) {
    const next = `Give the id of one: ${named.map(({ id }) => id).join(", ")}.`;
    throw new OperationError("invalid_input", "input.campaign: several drafts have this name.", next);
  }
  if (found?.status !== "draft") {
    const message = `input.campaign: ${found ? "this campaign is not a draft" : "Brevo has no such draft"}.`;
    const next = 'Apply create_campaign first, or read the stream "campaigns" where status is draft.';
    throw new OperationError("invalid_input", message, next);
  }
  requirePrecondition(precondition, found, "The draft");
  return found;
}

/** What a draft sends, or whom it leaves out, that its message does not show. */
function extrasOf(draft: z.infer<typeof campaign>): string[] {
  const attachment = draft.attachmentFile || draft.attachmentUrl;
  return [
    ...(draft.recipients?.excludedSegments ?? []).map((id) => `Leaves out segment ${id}.`),
    ...(draft.abTesting ? [`It tests two subjects: "${draft.subjectA}" and "${draft.subjectB}".`] : []),
    ...(attachment ? [`It has the attachment ${attachment}.`] : []),
  ];
}

export function campaignActions(api: Api): Record<string, Action> {
  const lists = z.array(reference).max(50);
  const inWords = (wanted: Reference[] | null = []) =>
    Promise.all((wanted ?? []).map(async (list) => (await describeList(api, list)).words));
  const exclusions = async (wanted?: Reference[] | null) =>
    (await inWords(wanted)).map((words) => `Leaves out ${words}.`);

  return {
    create_campaign: defineAction({
      description: "Create a draft email campaign. Nothing is sent or scheduled.",
      // There is no `scheduledAt`, since that would be a send.
      input: z
        .strictObject({
          name: label,
          subject: z.string().min(1).max(998),
          sender: party,
          htmlContent: z.string().min(11).optional(),
          templateId: z.int().positive().optional(),
          lists: lists.optional().describe("By id or name"),
          excludeLists: lists.optional(),
          previewText: label.optional(),
          replyTo: address.optional(),
        })
        .refine(
          ({ htmlContent, templateId }) => !htmlContent !== !templateId,
          "give htmlContent or templateId, not both",
        ),
      risk: "low",
      repeat: "never",
      summary: ({ name }) => `Create the draft campaign ${name}`,
      check: async ({ templateId }) => void (templateId && (await templateOf(api, templateId))),
      async preview({ sender, subject, htmlContent, templateId, replyTo, previewText, ...audience }) {
        const html = templateId ? (await templateOf(api, templateId)).htmlContent : htmlContent;
        const to = await inWords(audience.lists);
        const { message, notes } = asSent({ from: partyText(sender), replyTo, to, subject, previewText, html });
        return {
          message,
          notes: [
            "This is a draft. Sending it is a proposal of its own.",
            ...notes,
            ...(await exclusions(audience.excludeLists)),
          ],
        };
      },
      async run({ lists: included, excludeLists, ...content }) {
        const recipients = {
          listIds: included && (await listIdsOf(api, included, "input.lists")),
          exclusionListIds: excludeLists && (await listIdsOf(api, excludeLists, "input.excludeLists")),
        };
        const json: Brevo.CreateEmailCampaignRequest = {
          ...content,
          ...((included ?? excludeLists) && { recipients }),
        };
        const reply = await api.send({ method: "POST", path: "/emailCampaigns", json });
        return { reply: reply.json, httpStatus: reply.status };
      },
    }),

    send_campaign: defineAction({
      description: "Send a draft campaign now. It must exist already, and not change after this is proposed.",
      input: z.strictObject({ campaign: reference.describe("Id, or a draft's name") }),
      risk: "high",
      repeat: "never",
      hazards: () => ["sends_message"],
      summary: (input) => `Send the campaign ${input.campaign} now, to all its recipients`,
      precondition: async (input) => preconditionOf(await draftOf(api.checks, input.campaign)),
      async preview(input, precondition) {
        const found = await draftOf(api.checks, input.campaign, precondition);
        const { sender, subject, htmlContent: html, recipients = {} } = found;
        const to = [...(await inWords(recipients.lists)), ...(recipients.segments ?? []).map((id) => `segment ${id}`)];
        const { message, notes } = asSent({
          from: partyText(sender),
          replyTo: replyAddress(found.replyTo),
          to,
          subject,
          previewText: found.previewText || undefined,
          html,
        });
        return { message, notes: [...(await exclusions(recipients.exclusionLists)), ...extrasOf(found), ...notes] };
      },
      async run(input, { precondition }) {
        const found = await draftOf(api, input.campaign, precondition);
        const reply = await api.send({ method: "POST", path: `/emailCampaigns/${found.id}/sendNow` });
        return { reply: { campaignId: found.id }, httpStatus: reply.status };
      },
    }),
  };
}
