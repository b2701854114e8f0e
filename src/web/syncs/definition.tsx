import type { Definition } from "../../state/definition.ts";
import { Quote } from "../approval/parts.tsx";
import { Badge, Card, Facts } from "../design/parts.tsx";
import { Replaced, Text } from "../design/value.tsx";
import { definitionFacts, type ListNames, mappingFacts } from "./definition-text.ts";
import { isModel, relationFacts } from "./model-text.ts";

export function DefinitionCards({ definition, lists }: { definition: Definition; lists?: ListNames }) {
  // A model's own card says which records it takes.
  const isShown = ([name]: [string, string]) => name !== "Records" || !isModel(definition);
  const facts = Object.entries(definitionFacts(definition, lists))
    .filter(isShown)
    .map(([name, text]) => [name, <Text text={text} />]);
  return (
    <div class="columns">
      <Card title="How it works">
        {definition.description && <Quote caption="In its author's words, not checked" text={definition.description} />}
        <Facts facts={Object.fromEntries(facts)} />
      </Card>
      <Card title="Fields it writes">
        <table class="compact">
          <thead>
            <tr>
              <th scope="col">In {definition.destination.connection}</th>
              <th scope="col">From {definition.source.connection}</th>
            </tr>
          </thead>
          <tbody>
            {Object.entries(mappingFacts(definition)).map(([target, rule]) => (
              <tr>
                <th scope="row">
                  <Text text={target} />
                </th>
                <td>
                  <Text text={rule} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Card>
    </div>
  );
}

function allFacts(definition: Definition, lists?: ListNames) {
  const fields = Object.entries(mappingFacts(definition)).map(([target, rule]) => [`Field ${target}`, rule] as const);
  const related = relationFacts(definition.source).map(([name, text]) => [`Related ${name}`, text] as const);
  return new Map([...Object.entries(definitionFacts(definition, lists)), ...related, ...fields]);
}

/** One part of a definition, which is new or removed if a side lacks it. */
export function Changed({ was, becomes }: { was?: string; becomes?: string }) {
  if (was !== undefined && becomes !== undefined) return <Replaced before={was} after={becomes} />;
  return (
    <>
      <Badge tone={was === undefined ? "good" : "danger"}>{was === undefined ? "+ New" : "− Removed"}</Badge>{" "}
      <Text text={was ?? becomes ?? ""} />
    </>
  );
}

export function Differences({
  live,
  draft,
  lists,
  title = "What differs from the live version",
}: {
  live: Definition;
  draft: Definition;
  lists?: ListNames;
  title?: string;
}) {
  const [before, after] = [allFacts(live, lists), allFacts(draft, lists)];
  const changed = [...new Set([...after.keys(), ...before.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
  const change = (name: string) => <Changed was={before.get(name)} becomes={after.get(name)} />;
  return (
    <Card title={title} id="differences">
      {changed.length === 0 ? (
        <p class="muted">The settings and the fields read the same.</p>
      ) : (
        <Facts facts={Object.fromEntries(changed.map((name) => [name, change(name)]))} />
      )}
    </Card>
  );
}
