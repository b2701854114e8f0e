import { cellOf } from "./column-lists.ts";
import { type Column, output } from "./columns.ts";

/** Which columns a fingerprint leaves out, and what it starts from. */
export interface Fingerprinting {
  seed: number;
  without: Column[];
}

/** A whole number of 48 bits. Hashing each value with a seed of its own takes half the time that spelling the row does. */
export function fingerprintSql(columns: Column[], { seed, without }: Fingerprinting): string {
  const hashes = columns.flatMap((column, index) => {
    if (without.includes(column)) return [];
    const own = `${Math.trunc(seed)} + ${index}`;
    const hash =
      cellOf(column) === "exact"
        ? `hashint4extended(${output(column)}::int, ${own})`
        : `hashtextextended(${output(column)}::text collate "C", ${own})`;
    return `coalesce(${hash}, hashtextextended('null', -(${own})))`;
  });
  return `((${[`${Math.trunc(seed)}::int8`, ...hashes].join(" # ")}) & ${2 ** 48 - 1})`;
}
