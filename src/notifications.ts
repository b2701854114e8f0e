import { eq } from "drizzle-orm";
import { requireSafeUrl } from "./connectors/shared/address.ts";
import { errorFacts } from "./log.ts";
import type { Services } from "./services.ts";
import { settings } from "./state/schema/settings.ts";
import { readSetting, settingChange } from "./state/settings.ts";

const SETTING = "notifications";
const TIMEOUT_MS = 5_000;

/** `origin` is kept with the address because a cron tick or an alarm has no request to learn it from. */
interface Webhook {
  url: string;
  origin: string;
}

export interface Notice {
  /** Our own sentence. Names of syncs, connections and actions may be in it, customer data never. */
  text: string;
  /** The page to link to, from the root. */
  path: string;
}

/** Tells the webhook. Never throws. False only if one is set and did not take the notice, so it is worth repeating. */
export async function notify(services: Services, notice: Notice): Promise<boolean> {
  try {
    const webhook = await readWebhook(services);
    if (!webhook) return true;
    const fault = await post(services, webhook, notice);
    services.log({ event: "notification", outcome: fault ?? "ok" });
    return !fault;
  } catch (error) {
    services.log({ event: "notification", ...errorFacts(error) });
    return false;
  }
}

/** A stored flag that says whether the webhook has been told of something. */
interface NoticeFlag<Marked> {
  /** Sets the flag in one guarded write, so that only one of several concurrent callers changes it. */
  mark(): Promise<Marked>;
  /** The notice for what `mark` changed, or undefined if there is nothing to tell. */
  notice(marked: Marked): Notice | undefined;
  unmark(marked: Marked): Promise<unknown>;
}

/**
 * Sends a notice once, however many callers try. The flag is set before sending, and cleared if the webhook does not
 * take the notice, so that the next tick sends it again.
 */
export async function notifyOnce<Marked>(services: Services, flag: NoticeFlag<Marked>): Promise<void> {
  const marked = await flag.mark();
  const notice = flag.notice(marked);
  if (notice && !(await notify(services, notice))) await flag.unmark(marked);
}

/** Gives what went wrong, if anything. The body is Slack's: https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks */
export async function post(services: Services, webhook: Webhook, { text, path }: Notice): Promise<string | undefined> {
  requireSafeUrl(new URL(webhook.url), services.local);
  // Slack reads these three as markup, which would let a name mention a channel or forge a link.
  const plain = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  try {
    const response = await services.fetch(webhook.url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ text: `${plain}\n${webhook.origin}${path}` }),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `answered HTTP ${response.status}`;
  } catch {
    return "could not be reached in time";
  }
}

export async function readWebhook(services: Services): Promise<Webhook | undefined> {
  const text = await readSetting(services, SETTING);
  return text ? JSON.parse(text) : undefined;
}

/** The statement that stores or removes the webhook. */
export async function webhookChange(services: Services, webhook: Webhook | undefined) {
  if (webhook) return settingChange(services, SETTING, JSON.stringify(webhook));
  return { statement: services.db.delete(settings).where(eq(settings.name, SETTING)) };
}
