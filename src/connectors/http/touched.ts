import type { DataRecord } from "../../records/values.ts";
import type { TouchedRecord } from "../contract/action.ts";
import type { ActionConfig, HttpConfig } from "./config.ts";
import { placeholders } from "./paths.ts";

/**
 * An action is known to touch a stream's record only where it uses that stream's own delete or write path. The API's
 * current values are not read, so what a write replaces stays unknown.
 */
export function touchedBy({ streams }: HttpConfig, { method, path }: ActionConfig, input: DataRecord): TouchedRecord[] {
  const [name] = placeholders(path);
  return Object.entries(streams).flatMap(([stream, { write, delete: removal }]): TouchedRecord[] => {
    const after = method === "DELETE" ? null : input;
    if (name !== undefined && path.replace(`{${name}}`, "{match}") === removal?.path)
      return [{ stream, identity: { match: String(input[name]) }, before: {}, after }];
    return after && path === write?.path
      ? [{ stream, identity: { fields: Object.keys(input) }, before: {}, after }]
      : [];
  });
}
