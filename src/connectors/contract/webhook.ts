/** An inbound webhook request. */
export interface Delivery {
  headers: Headers;
  /** Exactly the bytes that were sent, since those are what was signed. */
  body: Buffer;
  now: number;
}
