/** Splits `items` in two. The first half gets the odd item. */
function halves<T>(items: T[]): [T[], T[]] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}

/**
 * Calls `each` on the first half of a batch and, once that has finished, on the second. A caller that recurses until a
 * batch has one item finds the items that made the whole batch fail.
 */
export async function bisect<T, R>(items: T[], each: (half: T[]) => Promise<R>): Promise<[R, R]> {
  const [first, second] = halves(items);
  return [await each(first), await each(second)];
}
