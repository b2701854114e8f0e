// A change that waits to be confirmed needs the secrets that were typed for it. The page carries them sealed.
import { secretFields } from "../../connections/open.ts";
import type { Connector } from "../../connectors/contract/connector.ts";
import { OperationError } from "../../errors.ts";
import { HOUR_MS } from "../../time.ts";
import type { PageContext, PostedForm } from "../page-context.ts";

export interface HeldSecrets {
  sealed: string;
  /** The names of the form's fields that it holds. */
  fields: string[];
}

interface Contents {
  typed: Record<string, string>;
  expiresAt: number;
}

/** They open only for the person who typed them, and only for that connection. */
const sealingContext = (c: PageContext, connection: string) => `form:${c.var.context.caller.id}:${connection}`;

export async function holdSecrets(
  c: PageContext,
  connection: string,
  connector: Connector,
  form: PostedForm,
): Promise<HeldSecrets | undefined> {
  const { sealer, now } = c.var.context.services;
  const fields = secretFields(connector)
    .map((key) => `config.${key}`)
    .filter(form.one);
  if (fields.length === 0) return undefined;
  const typed = Object.fromEntries(fields.map((name) => [name, form.one(name) ?? ""]));
  const contents: Contents = { typed, expiresAt: now() + HOUR_MS };
  return { fields, sealed: await sealer.seal(JSON.stringify(contents), sealingContext(c, connection)) };
}

/** The form, with its held secrets in the place of those that were left empty. */
export async function withHeldSecrets(c: PageContext, connection: string, form: PostedForm): Promise<PostedForm> {
  const { sealer, now } = c.var.context.services;
  const sealed = form.one("held");
  if (!sealed) return form;
  const held: Contents | undefined = await sealer
    .open(sealed, sealingContext(c, connection))
    .then(JSON.parse, () => {});
  if (!held || held.expiresAt <= now()) {
    const message = "The secrets that you typed are no longer held, so nothing was saved.";
    throw new OperationError("invalid_input", message, "Type them again.");
  }
  return { ...form, one: (name) => form.one(name) ?? held.typed[name] };
}
