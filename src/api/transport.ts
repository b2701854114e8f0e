import { parseJsonInput } from "../access/json-input.ts";
import { clientLabel } from "../access/tokens.ts";
import { operationsOf, reachesTokens } from "../operations/catalogue.ts";
import { invoke, unknownOperation } from "../operations/operation.ts";
import { authenticate } from "./bearer.ts";
import { errorResponse, type TransportContext } from "./request.ts";

/** `POST /api/<id>`: the operation's input and result as JSON. */
export async function serveApi(c: TransportContext): Promise<Response> {
  const { services, origin } = c.var;
  const id = c.req.path.slice("/api/".length);
  if (c.req.method !== "POST") {
    const error = {
      code: "invalid_input",
      message: "An operation takes POST.",
      next: `See ${origin}/api/openapi.json.`,
    };
    return Response.json({ error }, { status: 405, headers: { allow: "POST" } });
  }
  const bearer = await authenticate(c, "/api");
  if (bearer instanceof Response) return bearer;

  const operations = operationsOf(c.env);
  const operation = operations.find((each) => each.id === id);
  if (!operation) {
    const ids = operations.filter(reachesTokens).map((each) => each.id);
    throw unknownOperation(id, ids);
  }
  const input = parseJsonInput((await c.req.text()) || "{}");
  const caller = { ...bearer.caller, client: clientLabel(c.req.header("countersign-client")) ?? "HTTP API" };
  return invoke(operation, input, { services, caller, origin }).then(
    (result) => Response.json(result, { headers: { "cache-control": "no-store" } }),
    // `invoke` has logged it.
    (error) => errorResponse(error),
  );
}
