import type { recipesGet } from "../../operations/recipes/get.ts";
import type { recipesList } from "../../operations/recipes/list.ts";
import { listed } from "../../wording.ts";
import { Button, Form, TextArea } from "../design/forms.tsx";
import { BackLink, Heading } from "../design/layout.tsx";
import { Card, Notice, QueueItem } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";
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

interface RecipeProps {
  recipe: ResultOf<typeof recipesGet>;
  /** A sync already has the recipe's name. */
  taken: boolean;
  /** A definition that was refused. */
  typed?: string;
}

export function RecipePage({ recipe: { name, title, notes, definition, todo }, taken, typed }: RecipeProps) {
  const text = typed ?? JSON.stringify(definition, null, 2);
  return (
    <>
      <Heading above={<BackLink href="/syncs">Syncs</BackLink>} title={title} />
      {taken && (
        <Notice tone="warn" title={`There is already a sync named “${name}”.`}>
          Saving makes a new draft of <a href={`/syncs/${name}`}>that sync</a>. Change the name below to keep both.
        </Notice>
      )}
      <Card title="What it does">
        <ul class="stack tight">
          {notes.map((note) => (
            <li>{note}</li>
          ))}
        </ul>
      </Card>
      <Card
        title={todo.length > 0 ? "Finish it" : "It is ready to plan"}
        lead="Planning writes nothing. You see what would change before you approve."
      >
        {todo.length > 0 && (
          <ol class="stack tight">
            {todo.map((step) => (
              <li>
                <Text text={step} />
              </li>
            ))}
          </ol>
        )}
        <Form>
          <details open={taken || todo.length > 0 || typed !== undefined}>
            <summary>Edit the definition</summary>
            <TextArea
              name="definition"
              label="Definition, as JSON"
              class="code"
              rows={Math.min(text.split("\n").length, 24)}
              spellcheck={false}
            >
              {text}
            </TextArea>
          </details>
          <Button look="primary">Save as a draft and plan</Button>
        </Form>
      </Card>
    </>
  );
}
