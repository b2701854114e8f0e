import type { FoundView } from "../../operations/records/export.ts";
import { listed } from "../../wording.ts";
import { Card } from "../design/parts.tsx";
import { Text } from "../design/value.tsx";

/** Says how far a search went: where it found nothing, and where it could not look. */
export function Coverage({ nothingAt, notSearched }: Pick<FoundView, "nothingAt" | "notSearched">) {
  return (
    <>
      {notSearched.length > 0 && (
        <Card id="not-searched" title="Not searched" lead="The person may be here too. Look in the system itself.">
          <ul class="stack tight">
            {notSearched.map(({ connection, stream, reason }) => (
              <li>
                <strong>
                  <Text text={stream === undefined ? connection : `${connection}, ${stream}`} />
                </strong>
                {": "}
                <Text text={reason} />
              </li>
            ))}
          </ul>
        </Card>
      )}
      {nothingAt.length > 0 && <p class="muted">Nothing was found in {listed(nothingAt)}.</p>}
    </>
  );
}
