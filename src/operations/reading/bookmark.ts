import { createHash } from "node:crypto";
import { z } from "zod";
import { OperationError } from "../../errors.ts";
import { parseJson } from "../../records/json.ts";

/**
 * Where a read continues. The fields other than `page` describe a provider's page that was only partly returned and is
 * fetched again.
 */
const bookmark = z.object({
  page: z.string().optional(),
  /** The limit that the provider's page was asked with. */
  size: z.int().min(1).optional(),
  /** How many of its records have already been returned. */
  skip: z.int().min(1).optional(),
  /** The id of the last of them, which finds the place even if records have come or gone. */
  last: z.string().optional(),
});
export type Bookmark = z.infer<typeof bookmark>;

const TAG_LENGTH = 4;

/** A checksum that tells one read from another. It catches mistakes, and is not a signature. */
const tagOf = (read: unknown) =>
  createHash("sha256").update(JSON.stringify(read)).digest("base64url").slice(0, TAG_LENGTH);

export function writeBookmark(read: unknown, at: Bookmark): string {
  return tagOf(read) + Buffer.from(JSON.stringify(at)).toString("base64url");
}

export function readBookmark(read: unknown, token: string): Bookmark {
  const at = bookmark.safeParse(parseJson(Buffer.from(token.slice(TAG_LENGTH), "base64url").toString()));
  if (at.success && token.startsWith(tagOf(read))) return at.data;
  throw new OperationError(
    "invalid_input",
    "page: this is not a nextPage of this read.",
    "Pass nextPage unchanged, with the same connection, stream and where; or leave it out to start again.",
  );
}
