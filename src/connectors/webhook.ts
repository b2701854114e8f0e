import { createHash, timingSafeEqual } from "node:crypto";

/** An inbound webhook request. */
export interface Delivery {
  headers: Headers;
  /** Exactly the bytes that were sent, since those are what was signed. */
  body: Buffer;
  now: number;
}

/** Compares in constant time. Hashing first gives both sides one length. */
export function sameSecret(given: string, expected: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
