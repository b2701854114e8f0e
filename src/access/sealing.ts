import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { OperationError } from "../errors.ts";

/** `context` names the row that a text belongs to, so a sealed text copied to another row does not open. */
export interface Sealer {
  seal(text: string, context: string): Promise<string>;
  open(sealed: string, context: string): Promise<string>;
}

/** AES-256-GCM. A sealed text is `iv.ciphertext.tag` in base64url. */
export function createSealer(secret: string): Sealer {
  const key = () => createHash("sha256").update(secret).digest();
  return {
    async seal(text, context) {
      const iv = randomBytes(12);
      const cipher = createCipheriv("aes-256-gcm", key(), iv).setAAD(Buffer.from(context));
      const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
      return [iv, body, cipher.getAuthTag()].map((part) => part.toString("base64url")).join(".");
    },
    async open(sealed, context) {
      try {
        const [iv, body, tag] = sealed.split(".").map((part) => Buffer.from(part, "base64url")) as [
          Buffer,
          Buffer,
          Buffer,
        ];
        const decipher = createDecipheriv("aes-256-gcm", key(), iv).setAAD(Buffer.from(context)).setAuthTag(tag);
        return Buffer.concat([decipher.update(body), decipher.final()]).toString("utf8");
      } catch {
        throw new OperationError(
          "conflict",
          "A sealed value was altered, or sealed under another key.",
          "Check SEALING_KEY.",
        );
      }
    },
  };
}
