import type { Definition } from "../../../state/definition.ts";
import { Choice } from "../../design/forms.tsx";
import { SectionCard, useEditor } from "../controls.tsx";
import type { Input } from "../form/place.ts";

const modes: Record<NonNullable<Definition["mode"]>, [label: string, hint: string]> = {
  upsert: ["Add and update", "New records are added, and changed ones are updated. Nothing is deleted."],
  update_only: ["Only update", "Records that are already there are updated. None is added."],
  insert_only: ["Only add", "New records are added. Those that are already there are left as they are."],
  mirror: [
    "Mirror",
    "Adds and updates, and removes what this sync added once it leaves the source. Many removals at once wait for a person.",
  ],
  append: ["Send each once", "For events. Each record is sent one time, and never updated or deleted."],
};

/** Only the modes that the destination has are offered, beside the one that is chosen. */
export function ModeSection({ input }: { input: Input }) {
  const { working, outlines } = useEditor();
  const offered: string[] = outlines.written(working)?.modes ?? Object.keys(modes);
  return (
    <SectionCard id="mode">
      <fieldset aria-label="Mode">
        {Object.entries(modes).map(
          ([mode, [label, hint]]) =>
            (offered.includes(mode) || mode === input.text) && (
              <Choice
                type="radio"
                id={`mode-${mode}`}
                name={input.name}
                value={mode}
                label={label}
                hint={hint}
                checked={mode === input.text}
              />
            ),
        )}
      </fieldset>
    </SectionCard>
  );
}
