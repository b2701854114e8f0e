import { z } from "zod";
import { describeReach } from "../access/bearers.ts";
import { parseJsonInput } from "../access/json-input.ts";
import { enrolment, findPerson, isPasswordOf, passwordChange, personOf } from "../access/passwords.ts";
import { findBearer, newToken } from "../access/tokens.ts";
import { OperationError, parseInput } from "../errors.ts";
import type { TokenScope } from "../security/caller.ts";
import { hashSecret, isSetupKey, newSecret } from "../security/secrets.ts";
import { auditEntry } from "../state/audit.ts";
import { bearerToken } from "./bearer.ts";
import type { TransportContext } from "./request.ts";

const ownerEmail = "owner@example.test";
const previous = z.object({ ownerPassword: z.string(), agentToken: z.string(), adminToken: z.string() }).partial();

/** Creates local mode's owner and two tokens. The credentials from the previous start are reused if they still work. */
export async function provision(c: TransportContext): Promise<Response> {
  const { services } = c.var;
  if (!services.local) throw new OperationError("not_found", "This route exists only in local mode.");
  if (!isSetupKey(c.env, bearerToken(c.req.raw) ?? "")) {
    throw new OperationError("unauthenticated", "This route takes SETUP_KEY as its bearer token.");
  }
  const earlier = parseInput(previous, parseJsonInput((await c.req.text()) || "{}"));
  const found = await findPerson(services, ownerEmail);
  const owner = personOf({ id: found?.id ?? services.newId("per"), email: ownerEmail, role: "admin" });

  let { ownerPassword } = earlier;
  if (!ownerPassword || !found) {
    ownerPassword = newSecret().replace(/[-_]/g, "").slice(0, 20);
    const entry = auditEntry(services, owner, "people.setUp", ownerEmail, "by local mode");
    await services.db.batch([
      enrolment(services, owner),
      ...(await passwordChange(services, owner.id, ownerPassword)),
      entry,
    ]);
  } else {
    const entry = auditEntry(services, owner, "people.setRole", ownerEmail, "to admin, by local mode");
    if (found.role !== "admin") await services.db.batch([enrolment(services, owner), entry]);
    // The owner has chosen a password, which is theirs to know.
    if (!(await isPasswordOf(services, owner.id, ownerPassword))) ownerPassword = undefined;
  }

  const token = async (name: string, scope: TokenScope, last: string | undefined) => {
    if (last && (await findBearer(services, "hash", hashSecret(last)))) return last;
    const made = newToken(services, { personId: owner.id, name, scope });
    await services.db.batch([made.insert, auditEntry(services, owner, "tokens.create", name, describeReach(scope))]);
    return made.token;
  };
  const agentToken = await token("Local agent", "write", earlier.agentToken);
  const adminToken = await token("Local admin", "admin", earlier.adminToken);
  return Response.json({ ownerEmail, ownerPassword, agentToken, adminToken });
}
