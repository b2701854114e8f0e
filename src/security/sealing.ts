import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { OperationError } from "../errors.ts";

/** `context` names the row that a text belongs to, so a sealed text copied to another row does not open. */
export interface Sealer {
  seal(text: string, context: string): Promise<string>;
  open(sealed: string, context: string): Promise<string>;
}

const keyOf = (secret: string) => createHash("sha256").update(secret).digest();

/** Names a key without giving it away. Every sealed text begins with it. */
export function keyLabel(secret: string): string {
  return createHash("sha256").update("label").update(keyOf(secret)).digest("hex").slice(0, 8);
}

/**
 * AES-256-GCM. The first of `secrets` seals, and each opens what it has sealed. A sealed text is
 * `label.iv.ciphertext.tag`, the last three in base64url.
 */
export function createSealer(secrets: () => string[]): Sealer {
  return {
    async seal(text, context) {
      const [secret] = secrets();
      if (!secret) throw new OperationError("conflict", "There is no sealing key.", "Set the secret SEALING_KEY.");
      const iv = randomBytes(12);
      const cipher = createCipheriv("aes-256-gcm", keyOf(secret), iv).setAAD(Buffer.from(context));
      const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
      return [keyLabel(secret), ...[iv, body, cipher.getAuthTag()].map((part) => part.toString("base64url"))].join(".");
    },
    async open(sealed, context) {
      const [label, ...parts] = sealed.split(".");
      const secret = secrets().find((each) => keyLabel(each) === label);
      if (!secret) {
        const next = "Put that SEALING_KEY back, or enter the value again.";
        throw new OperationError("conflict", "A value was sealed under a key that this Worker no longer has.", next);
      }
      try {
        const [iv, body, tag] = parts.map((part) => Buffer.from(part, "base64url")) as [Buffer, Buffer, Buffer];
        const decipher = createDecipheriv("aes-256-gcm", keyOf(secret), iv, { authTagLength: 16 });
        decipher.setAAD(Buffer.from(context)).setAuthTag(tag);
        return Buffer.concat([decipher.update(body), decipher.final()]).toString("utf8");
      } catch {
        throw new OperationError("conflict", "A sealed value was altered in the database.", "Enter the value again.");
      }
    },
  };
}
