import { createHash } from "node:crypto";

export function sha256(...parts: (string | number)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}
