// For tests inside workerd that come in through the Worker's fetch handler.
import { createExecutionContext, waitOnExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { enrolment, findPerson, passwordChange, personOf } from "../../src/access/passwords.ts";
import { newToken } from "../../src/access/tokens.ts";
import worker from "../../src/worker.ts";
import { origin, services } from "./worker.ts";

export const password = "a long enough password";

/** `bindings` replace the Worker's own for this request. */
export async function send(path, { bindings, ...init } = {}) {
  const context = createExecutionContext();
  const request = new Request(new URL(path, origin), { redirect: "manual", ...init });
  const response = await worker.fetch(request, { ...env, ...bindings }, context);
  await waitOnExecutionContext(context);
  return response;
}

/** Posts a form as a page of ours would. */
export function submit(path, fields = {}, headers = {}) {
  return send(path, { method: "POST", body: new URLSearchParams(fields), headers: { origin, ...headers } });
}

export function cookieOf(response) {
  return response.headers.getSetCookie()[0]?.split(";")[0];
}

export async function addPerson(role, email = `${services.newId("per")}@example.test`) {
  const person = personOf({ id: (await findPerson(services, email))?.id ?? services.newId("per"), email, role });
  await enrolment(services, person);
  return person;
}

/** A new person, with the `cookie` of a session. */
export async function signedIn(role) {
  const person = await addPerson(role);
  await services.db.batch(await passwordChange(services, person.id, password));
  return { ...person, cookie: cookieOf(await submit("/sign-in", { email: person.name, password })) };
}

export async function tokenWith(scope, fields = {}) {
  const owner = await addPerson("admin", "tokens@example.test");
  const { token, insert } = newToken(services, { personId: owner.id, name: scope, scope, ...fields });
  await insert;
  return token;
}

function postJson(path, token, body, { headers, ...init } = {}) {
  return send(path, {
    method: "POST",
    body: typeof body === "string" ? body : JSON.stringify(body),
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    ...init,
  });
}

/** The body of an answer, with its `http` status and `headers`. */
async function opened(pending) {
  const response = await pending;
  return { ...(await response.json()), http: response.status, headers: response.headers };
}

export const api = (token, id, input = {}, init = {}) => opened(postJson(`/api/${id}`, token, input, init));

export const postMcp = (token, body, init) => opened(postJson("/mcp", token, body, init));

export const rpc = (token, method, params = {}, init = {}) =>
  postMcp(token, { jsonrpc: "2.0", id: 1, method, params }, init);
