/**
 * A seeded 53-bit hash, never 0. It tells whether a record changed, at a fraction of SHA-256's cost. The seed is
 * secret and differs for each sync, so nobody can choose values that collide.
 */
export function digestOf(text: string, seed: number): number {
  const { length } = text;
  let a = seed ^ length;
  let b = ~seed;
  let index = 0;
  // Each step is a bijection of the 64-bit state, and spreads a change in either half into both.
  for (; index + 3 < length; index += 4) {
    a = Math.imul(a ^ (text.charCodeAt(index) | (text.charCodeAt(index + 1) << 16)), 0x9e3779b1);
    b = Math.imul(b ^ (text.charCodeAt(index + 2) | (text.charCodeAt(index + 3) << 16)), 0x85ebca77);
    a = (a + ((b << 17) | (b >>> 15))) | 0;
    b = (b + ((a << 13) | (a >>> 19))) | 0;
  }
  for (const end = length + 2; index < end; index++) {
    a = Math.imul(a ^ (index < length ? text.charCodeAt(index) : 0) ^ (b >>> 15), 0xc2b2ae3d);
    b = Math.imul(b ^ (a >>> 13), 0x27d4eb2f);
  }
  return (b >>> 11) * 0x1_0000_0000 + ((a ^ (a >>> 16)) >>> 0) || 1;
}
