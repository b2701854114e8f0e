import { z } from "zod";
import { API_VERSION, type HubspotApi } from "./api.ts";
import type { Properties } from "./properties.ts";

/** An opt-out is either this value, which means all email, or the id of one subscription type. */
export const FROM_ALL = "all";
export const CONSENT_PATH = `/communication-preferences/${API_VERSION}`;

/** Read-only mirrors of what the address has opted out of: everything, or one subscription type. */
const MIRROR = /^hs_email_optout(?:_(\d+))?$/;

export function optOutProperties(known: Properties): string[] {
  return [...known.keys()].filter((name) => MIRROR.test(name));
}

export function optOutsOf({ properties }: { properties: Record<string, string | null> }): string[] {
  return Object.entries(properties).flatMap(([name, value]) => {
    const mirror = value === "true" && MIRROR.exec(name);
    return mirror ? (mirror[1] ?? FROM_ALL) : [];
  });
}

/** Consent belongs to the address, which needs no contact. This is its only writer, and it can only opt out. */
export async function optOut(api: HubspotApi, email: string, channels: string[]): Promise<void> {
  const path = `${CONSENT_PATH}/statuses/${encodeURIComponent(email)}`;
  for (const channel of channels) {
    const request =
      channel === FROM_ALL
        ? { path: `${path}/unsubscribe-all`, query: { channel: "EMAIL" } }
        : { path, json: { channel: "EMAIL", subscriptionId: Number(channel), statusState: "UNSUBSCRIBED" } };
    const { errors } = await api.send(z.object({ errors: z.array(z.unknown()).nullish() }), {
      method: "POST",
      ...request,
    });
    if (errors?.length) {
      throw api.host.error({ kind: "refused", reason: "refused", summary: "HubSpot did not record the opt-out." });
    }
  }
}
