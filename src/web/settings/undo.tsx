import { undoGetDefault, undoSetDefault } from "../../operations/settings-undo.ts";
import { UNDO_DAYS } from "../../state/undo-sets.ts";
import { plural } from "../../wording.ts";
import { ActionButton, Button, Field, Form } from "../design/forms.tsx";
import { Badge, Card } from "../design/parts.tsx";
import { call } from "../page-context.ts";
import { settingsTab } from "./frame.tsx";

export const undoTab = settingsTab({
  name: "Undo",
  async content(c, posted) {
    const { undoDays } = await call(c, undoGetDefault);
    return (
      <Card
        title="Keep old values"
        lead="A run can be undone only if the values that it overwrote or deleted were kept. They are customer data, so they are stored encrypted, deleted when their time is over, and reached by an erasure."
        actions={<Badge tone={undoDays ? "good" : "neutral"}>{undoDays ? "On" : "Off"}</Badge>}
      >
        {undoDays ? (
          <div class="row spread">
            <p>
              Runs keep them for <strong>{plural(undoDays, "day")}</strong>, unless a sync's definition gives its own
              time.
            </p>
            <ActionButton small look="danger" values={{ intent: "remove" }}>
              Turn off
            </ActionButton>
          </div>
        ) : (
          <p>Runs keep none, unless a sync's definition or an approver asks for it.</p>
        )}
        <Form values={{ intent: "set" }} class="stack narrow">
          <Field
            name="undoDays"
            type="number"
            label="Days to keep them"
            hint={`From 1 to ${UNDO_DAYS.most}. Each record is then read before it is written, which takes more time and requests. Values that are already kept stay until their time is over.`}
            value={posted?.one("undoDays") ?? undoDays ?? UNDO_DAYS.ofTick}
            min={1}
            max={UNDO_DAYS.most}
            required
          />
          <Button look="primary">{undoDays ? "Save" : "Keep old values for every sync"}</Button>
        </Form>
      </Card>
    );
  },
  forms(c, form) {
    const save = (undoDays: number | null) =>
      call(c, undoSetDefault, { undoDays }).then(() => "/settings/undo?done=saved");
    return { set: () => save(Number(form.one("undoDays") ?? 0)), remove: () => save(null) };
  },
});
