import { z } from "zod";
import { readWebhook } from "../../notifications.ts";
import { defineOperation, readsState } from "../operation.ts";

export const notificationsGet = defineOperation({
  id: "notifications.get",
  title: "Show the notification webhook",
  description: "The host of the notification webhook, or null. The rest of its address is a secret.",
  needs: "govern",
  mcp: false,
  hints: readsState,
  input: z.strictObject({}),
  output: z.object({ host: z.string().nullable() }),
  async handler(_, { services }) {
    const webhook = await readWebhook(services);
    return { host: webhook ? new URL(webhook.url).host : null };
  },
});
