import { z } from "zod";
import { pageOfLists } from "../connections/named-lists.ts";
import { type OpenConnection, withConnection } from "../connections/open.ts";
import { OperationError, suggest } from "../errors.ts";
import type { Caller } from "../security/caller.ts";
import type { Services } from "../services.ts";
import { type Connection, listConnections, requireConnection } from "../state/connections.ts";
import { definition } from "../state/definition.ts";
import { recipes } from "./catalogue.ts";
import type { Recipe, RecipeParameters } from "./recipe.ts";

const LISTS_NAMED = 20;

export const recipeView = z.object({
  name: z.string(),
  title: z.string(),
  notes: z.array(z.string()),
  /** What `syncs.save` takes, once `todo` is done. */
  definition: z.record(z.string(), z.unknown()),
  todo: z.array(z.string()),
});

export function recipeNamed(name: string): Recipe {
  const found = recipes.find((each) => each.name === name);
  if (found) return found;
  const names = recipes.map((each) => each.name);
  throw new OperationError("invalid_input", `recipe: there is no recipe "${name}".`, suggest(name, names));
}

/** The recipe's definition for these connections, fitted to the attributes and lists that the Brevo account has. */
export async function instantiate(
  services: Services,
  caller: Caller,
  recipe: Recipe,
  named: { source?: string; destination?: string },
): Promise<z.infer<typeof recipeView>> {
  const todo: string[] = [];
  async function side(role: "source" | "destination", connector: string): Promise<Connection> {
    if (named[role] !== undefined) return requireConnection(services, caller, named[role], connector);
    const [first, ...others] = (await listConnections(services, caller)).filter((each) => each.connector === connector);
    if (!first) {
      const message = `The recipe "${recipe.name}" needs a ${connector} connection, and you have none.`;
      throw new OperationError("not_found", message, "Ask an admin to add one on the Connections page.");
    }
    if (others.length > 0)
      todo.push(`Check ${role}.connection: it could also be ${others.map(({ name }) => name).join(", ")}.`);
    return first;
  }
  const source = await side("source", recipe.from);
  const destination = await side("destination", recipe.to);

  const account =
    recipe.to === "brevo" ? await withConnection(services, destination, brevoAccount) : { fields: [], lists: [] };
  const { tables } = recipe;
  const columns = tables ? await withConnection(services, source, (open) => columnsOf(open, tables)) : new Map();
  const draft = recipe.write({
    ...parametersOf(account, todo),
    destination: destination.name,
    columnsOf: (table) => columns.get(table),
  });
  const { name, title, notes } = recipe;
  const written = {
    name,
    ...draft,
    source: { connection: source.name, ...draft.source },
    destination: { connection: destination.name, ...draft.destination },
  };
  return { name, title, notes, definition: definition.parse(written), todo };
}

async function columnsOf(connection: OpenConnection, tables: string[]): Promise<Map<string, string[]>> {
  const streams = await connection.streams();
  const found = new Map<string, string[]>();
  for (const table of tables.filter((name) => Object.hasOwn(streams, name))) {
    const fields = await (await connection.stream(table)).fields();
    found.set(table, fields?.map(({ name }) => name) ?? []);
  }
  return found;
}

async function brevoAccount(connection: OpenConnection) {
  const fields = await (await connection.stream("contacts")).destination?.fields();
  const { lists } = await pageOfLists(connection, LISTS_NAMED);
  return { fields: (fields ?? []).map(({ name }) => name), lists };
}

/** The blank that a step of `todo` asks to replace, if it is such a step. */
export function blankOf(step: string): { word: string; meaning: string } | undefined {
  const [, word, meaning] = /^Replace (\S+) with (.*)\.$/s.exec(step) ?? [];
  return word && meaning ? { word, meaning } : undefined;
}

function parametersOf(
  { fields, lists }: Awaited<ReturnType<typeof brevoAccount>>,
  todo: string[],
): Omit<RecipeParameters, "columnsOf" | "destination"> {
  function blank(word: string, meaning: string): string {
    todo.push(`Replace ${word} with ${meaning}.`);
    return word;
  }
  return {
    blank,
    ifPresent(names, entry) {
      const name = names.find((each) => fields.includes(each));
      return name ? { [name]: entry } : {};
    },
    needed(name, entry) {
      if (!fields.includes(name)) todo.push(`Create the text attribute ${name} in Brevo, or propose create_attribute.`);
      return { [name]: entry };
    },
    listId() {
      if (lists.length === 1) return Number(lists[0]?.id);
      const choices = lists.map(({ id, name }) => `${id} (${name})`).join(", ");
      return blank(
        "LIST_ID",
        `a list's id, as a number${choices ? `, such as ${choices}` : "; create the list first"}`,
      );
    },
  };
}
