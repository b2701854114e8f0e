/**
 * A seeded 53-bit hash, never 0. It tells whether a record changed, at a fraction of SHA-256's cost. The seed is
 * secret and differs for each sync, so nobody can choose values that collide.
 */
export function digestOf(text: string, seed: number): number {
  let a = seed ^ text.length;
  let b = ~seed;
  for (let index = 0; index < text.length; index += 2) {
    // Past the end `charCodeAt` gives NaN, which shifts to 0.
    const word = text.charCodeAt(index) | (text.charCodeAt(index + 1) << 16);
    a = Math.imul(a ^ word, 0x9e3779b1);
    a ^= a >>> 15;
    b = Math.imul(b + word, 0x85ebca77);
    b ^= b >>> 13;
  }
  a = Math.imul(a ^ (b >>> 7), 0xc2b2ae3d);
  b = Math.imul(b ^ (a >>> 16), 0x27d4eb2f);
  return (b >>> 11) * 0x1_0000_0000 + (a >>> 0) || 1;
}
