import { useNow } from "../page-context.ts";
import { relativeTime } from "../words.ts";

/** "5 minutes ago", or with `exact` the time in UTC, which the script turns into the reader's own zone. */
export function Time({ at, exact }: { at: string; exact?: boolean }) {
  const now = useNow();
  const utc = `${new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" })} UTC`;
  return (
    <time datetime={at} title={utc} data-exact={exact ? "" : undefined}>
      {exact ? utc : relativeTime(Date.parse(at), now)}
    </time>
  );
}
