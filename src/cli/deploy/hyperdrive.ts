import { z } from "zod";
import { Failure } from "../failure.ts";
import { type Api, Refusal } from "./api.ts";
import { withCertificate } from "./certificates.ts";
import type { Database } from "./database.ts";
import type { Installation } from "./installation.ts";

const text = z.string().nullish();
const stored = z.object({
  id: z.string(),
  name: z.string(),
  // One that is reached through a tunnel may have no host or port.
  origin: z.object({ host: text, port: z.number().nullish(), database: text, user: text }),
  mtls: z.object({ ca_certificate_id: text, mtls_certificate_id: text, sslmode: text }).nullish(),
});
type Stored = z.infer<typeof stored>;

const REACH = "Check the host and the port, and let Cloudflare's addresses (https://www.cloudflare.com/ips/) through";
const REBIND = "bind the database under another name and move the connection to that with connections.update";

/**
 * The next step for the errors that another certificate would not cure:
 * https://developers.cloudflare.com/hyperdrive/observability/troubleshooting/
 */
const remedies: Record<number, string> = {
  2008: "Check the host's name in the URL",
  2009: "Give the database a public address",
  2010: REACH,
  2011: REACH,
  2013: "Check the user and the password in the URL",
  2014: "Check the database's name at the end of the URL",
  2016: "Let the user connect to this database and run queries",
};
const remedyOf = ({ apiCode = 0 }: Refusal) => remedies[apiCode];

const addressOf = ({ user, host, port, database }: Stored["origin"]) =>
  `${user}@${host?.toLowerCase()}:${port}/${database}`;

/**
 * Makes or updates the Hyperdrive configuration for a binding, and gives its id. Cloudflare connects to the database
 * first, and stores nothing if that fails. A configuration that this command did not make is never changed.
 */
export async function saveHyperdrive(
  api: Api,
  worker: string,
  installation: Installation,
  database: Database,
  notes: Set<string>,
): Promise<string> {
  const { binding, origin, sslmode, certificates, forgetsAuthority } = database;
  const name = `${worker}-${binding}`;
  const all = await api.list("hyperdrive/configs", stored);
  const bound = all.find(({ id }) => id === installation.hyperdrives[binding]);
  const own = all.find((each) => each.name === name);
  requireUsable(database, installation, bound);

  const note = (was: string) =>
    notes.add(`The Hyperdrive configuration ${name} ${was} ${own ? "updated" : "created"}.`);
  async function save(mtls: Stored["mtls"]): Promise<Stored> {
    const body = { name, origin, caching: { disabled: true }, mtls: mtls ?? undefined };
    try {
      return await api.send(own ? "PATCH" : "POST", `hyperdrive/configs${own ? `/${own.id}` : ""}`, stored, body);
    } catch (error) {
      if (error instanceof Failure && error.code === "unreachable") note("may have been");
      throw error;
    }
  }
  /** Hyperdrive takes one certificate, and a bundle does not say which of its own signed the server's. */
  async function saveWithCertificate(index: number): Promise<Stored> {
    const certificate = certificates[index];
    if (!certificate) return save(forgetsAuthority ? withoutAuthority(bound?.mtls ?? own?.mtls) : bound?.mtls);
    const use = (id: string) => save({ ...bound?.mtls, ca_certificate_id: id, sslmode });
    return withCertificate(api, certificate, notes, use).catch((error: unknown) => {
      if (error instanceof Refusal && !remedyOf(error) && certificates[index + 1])
        return saveWithCertificate(index + 1);
      throw error;
    });
  }
  const { id, mtls } = await saveWithCertificate(0).catch((error: unknown) => {
    throw error instanceof Refusal ? explained(error, database, bound) : error;
  });
  note("was");
  if (forgetsAuthority && mtls?.ca_certificate_id) {
    const message = `Cloudflare kept the earlier authority in the Hyperdrive configuration ${name}.`;
    throw new Failure("provider_error", message, `To be rid of it, ${REBIND}.`);
  }
  return id;
}

/**
 * An update without `mtls` would leave it as it is. Cloudflare does not say whether one with `mtls` replaces it or is
 * merged into it, so the caller checks the result. In the mode `require`, Hyperdrive trusts the public authorities.
 */
function withoutAuthority(mtls: Stored["mtls"]): Stored["mtls"] {
  return mtls && { mtls_certificate_id: mtls.mtls_certificate_id ?? undefined, sslmode: "require" };
}

function requireUsable(database: Database, { bindings }: Installation, bound: Stored | undefined): void {
  const { binding, origin, authority, certificates, forgetsAuthority } = database;
  if (bindings?.some(({ name, type }) => name === binding && type !== "hyperdrive")) {
    throw new Failure("conflict", `${binding} already names something else in the Worker.`, "Choose another name.");
  }
  // A connection knows only the binding's name, so its approved syncs would run on the other database unnoticed.
  if (bound && addressOf(bound.origin) !== addressOf(origin)) {
    throw new Failure(
      "conflict",
      `${binding} is bound to ${addressOf(bound.origin)}, and this URL is for ${addressOf(origin)}.`,
      "Bind it under another name, and then move the connection to that with connections.update.",
    );
  }
  if (authority && !forgetsAuthority && certificates.length === 0 && !bound?.mtls?.ca_certificate_id) {
    throw new Failure(
      "invalid_input",
      `${origin.host} has a certificate from the private authority of ${authority.owner}, which Hyperdrive must be given.`,
      `${authority.download}, and run this command again with --ca FILE.`,
    );
  }
}

function tlsRemedy({ certificates, forgetsAuthority }: Database, bound: Stored | undefined): string {
  const check = "Check that the server offers TLS";
  if (certificates.length > 0) return `${check}, under a certificate for this host from the authority in --ca`;
  if (forgetsAuthority) return `${check} under a public authority. For a private one, replace --no-ca with --ca FILE`;
  return bound?.mtls?.ca_certificate_id
    ? `${check} under the authority that was given earlier. If it now has a public one, add --no-ca; for another private one, add --ca FILE`
    : `${check}. If its certificate is from a private authority, add --ca FILE`;
}

function explained(refusal: Refusal, database: Database, bound: Stored | undefined): Failure {
  const { origin } = database;
  const remedy = remedyOf(refusal);
  const mayKeepAuthority = !remedy && database.forgetsAuthority && bound?.mtls?.ca_certificate_id;
  const otherwise = mayKeepAuthority
    ? ` If the authority is public, Cloudflare has kept the earlier one: ${REBIND}.`
    : "";
  return new Failure(
    refusal.code,
    `Hyperdrive could not be set up for ${addressOf(origin)}: ${refusal.reason.replaceAll(origin.password, "…")}.`,
    `${remedy ?? tlsRemedy(database, bound)}, and run this command again.${otherwise}`,
  );
}
