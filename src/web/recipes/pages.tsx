import type { recipesList } from "../../operations/recipes/list.ts";
import type { Recipe } from "../../recipes/recipe.ts";
import { listed } from "../../wording.ts";
import { BackLink, Heading } from "../design/layout.tsx";
import { Card, Notice, QueueItem } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
import type { Opening } from "../editor/page.tsx";
import { type ResultOf, useMay } from "../page-context.ts";
import { connectorTitle } from "../words.ts";

export function RecipeList({ recipes }: ResultOf<typeof recipesList>) {
  const { ready = [], later = [] } = Object.groupBy(recipes, ({ missing }) =>
    missing.length === 0 ? "ready" : "later",
  );
  const admin = useMay("admin");
  if (!useMay("write")) return null;
  return (
    <Card
      id="recipes"
      title="Start from a recipe"
      lead="A ready-made sync, fitted to your connections. It still needs an approval."
    >
      {ready.length > 0 && (
        <ul class="queue">
          {ready.map(({ name, title, notes }) => (
            <QueueItem href={`/recipes/${name}`} title={title}>
              <p class="muted small">{notes[0]}</p>
            </QueueItem>
          ))}
        </ul>
      )}
      {later.length > 0 && (
        <details open={ready.length === 0}>
          <summary>{later.length} that need another connection</summary>
          <ul class="stack tight">
            {later.map(({ title, missing }) => (
              <li>
                {title} <span class="muted small">· needs {listed(missing.map(connectorTitle))}</span>
              </li>
            ))}
          </ul>
          {admin && (
            <p>
              <a href="/connections">Add a connection</a>
            </p>
          )}
        </details>
      )}
    </Card>
  );
}

/** `steps` are what is left to choose. `taken` says that a sync already has the recipe's name. */
export function recipeOpening(
  { name, title, notes }: Pick<Recipe, "name" | "title" | "notes">,
  steps: string[],
  taken = false,
): Opening {
  const intro = (
    <>
      <Heading above={<BackLink href="/syncs">Syncs</BackLink>} title={title} />
      {taken && (
        <Notice tone="warn" title={`There is already a sync named “${name}”.`}>
          This makes a second one. To change the first, <a href={`/syncs/${name}/edit`}>edit that sync</a>.
        </Notice>
      )}
      <Card title="About this recipe" id="recipe">
        <ul class="stack tight">
          {notes.map((note) => (
            <li>{note}</li>
          ))}
        </ul>
        {steps.length > 0 && (
          <>
            <h3>What it leaves to you</h3>
            <ol class="stack tight">
              {steps.map((step) => (
                <li>
                  <Text text={step} />
                </li>
              ))}
            </ol>
          </>
        )}
      </Card>
    </>
  );
  return { title, intro, carried: { steps: JSON.stringify(steps) } };
}
