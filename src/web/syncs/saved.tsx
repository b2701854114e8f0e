import type { PublicError } from "../../errors.ts";
import { syncsDryRun } from "../../operations/syncs/dry-run.ts";
import type { syncsSave } from "../../operations/syncs/save.ts";
import { LinkButton } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { Card, Copyable, Notice } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import { call, type PageContext, type ResultOf } from "../page-context.ts";
import { attempt, showPage } from "../respond.tsx";

type Saved = ResultOf<typeof syncsSave>;

/** Plans a saved draft, and gives the address of the plan's page. */
export async function planSaved(c: PageContext, { name }: Saved): Promise<string> {
  return `/plans/${(await call(c, syncsDryRun, { sync: name })).planId}`;
}

/** The warnings are shown even if planning fails, since a replaced draft is kept nowhere else. */
export async function showWarnings(c: PageContext, saved: Saved) {
  const { value, error } = saved.status === "draft" ? await attempt(planSaved(c, saved)) : {};
  return showSaved(c, saved, value, error);
}

/** The plan's address, or the sync's if nothing is left to approve, or else a page with what must be read first. */
export async function afterSave(c: PageContext, saved: Saved): Promise<string | Response> {
  if (saved.warnings) return showWarnings(c, saved);
  if (saved.status === "live") return `/syncs/${saved.name}?done=saved`;
  const { value, error } = await attempt(planSaved(c, saved));
  return value ?? showSaved(c, saved, undefined, error);
}

const showSaved = (c: PageContext, saved: Saved, plan?: string, error?: PublicError) =>
  showPage(c, { title: saved.name, section: "Syncs", error }, <SavedWithWarnings saved={saved} plan={plan} />);

/** The page shows the replaced draft itself, and the sync's page has the button that discards one. */
const forPerson = (warning: string) =>
  warning
    .replace("is in replacedDraft", "is shown below")
    .replace("with syncs.control and discard_draft", "on the sync's page");

function SavedWithWarnings({ saved, plan }: { saved: Saved; plan?: string }) {
  const { name, status, warnings = [], replacedDraft } = saved;
  return (
    <>
      <Heading
        title={`The ${status === "draft" ? "draft" : "sync"} is saved, ${warnings.length > 0 ? "with warnings" : "but could not be planned"}`}
      />
      {warnings.map((warning) => (
        <Notice tone="warn">
          <Text text={forPerson(warning)} />
        </Notice>
      ))}
      {replacedDraft && (
        <Card
          id="replaced"
          title="The draft that was replaced"
          lead="It is kept nowhere else. Copy it if it is still needed."
        >
          <Copyable text={JSON.stringify(replacedDraft, null, 2)} />
        </Card>
      )}
      <p class="row">
        <LinkButton look="primary" href={plan ?? `/syncs/${name}`}>
          {plan ? "Review the plan" : "See the sync"}
        </LinkButton>
        <LinkButton href={`/syncs/${name}/edit`}>Edit it again</LinkButton>
      </p>
    </>
  );
}
