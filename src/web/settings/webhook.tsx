import { notificationsGet } from "../../operations/notifications/get.ts";
import { notificationsSet } from "../../operations/notifications/set.ts";
import { ActionButton, Button, Field, Form } from "../design/forms.tsx";
import { Badge, Card } from "../design/parts.tsx";
import { call } from "../page-context.ts";
import { settingsTab } from "./frame.tsx";

export const webhookTab = settingsTab({
  name: "Webhook",
  async content(c) {
    const { host } = await call(c, notificationsGet);
    return (
      <Card
        title="Notification webhook"
        lead="It is told when something waits for a person, and when a sync fails, stalls or recovers. A message holds a link and no customer data."
        actions={<Badge tone={host ? "good" : "neutral"}>{host ? "On" : "Off"}</Badge>}
      >
        {host && (
          <div class="row spread">
            <p>
              Messages go to <strong>{host}</strong>.
            </p>
            <ActionButton small look="danger" values={{ intent: "remove" }}>
              Turn off
            </ActionButton>
          </div>
        )}
        <Form values={{ intent: "set" }} class="stack narrow">
          <Field
            name="url"
            type="url"
            label={host ? "New address" : "Address"}
            hint="For example, a Slack incoming webhook. It is kept secret."
            required
            autocomplete="off"
          />
          <Button look="primary">Send a test and save</Button>
        </Form>
      </Card>
    );
  },
  forms: (c, form) => ({
    set: () => call(c, notificationsSet, { url: form.one("url") }).then(() => "/settings/webhook?done=saved"),
    remove: () => call(c, notificationsSet, { url: null }).then(() => "/settings/webhook?done=removed"),
  }),
});
