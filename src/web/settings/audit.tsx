import { auditList } from "../../operations/access/audit-list.ts";
import { operations } from "../../operations/registry.ts";
import { Who } from "../approval/parts.tsx";
import { Pager } from "../design/paging.tsx";
import { Card, Empty, Table } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { call, pageNumber } from "../page-context.ts";
import { spelledOut } from "../words.ts";
import { settingsTab } from "./frame.tsx";

const titleOf = (action: string) =>
  operations.find(({ id }) => id === action)?.title ?? spelledOut(action.replace(".", ": "));

export const auditTab = settingsTab({
  name: "Audit",
  async content(c) {
    const page = pageNumber(c);
    const { entries, nextPage } = await call(c, auditList, { page });
    return (
      <Card title="Audit trail" lead="Who changed access, connections and policy. Entries are never edited or removed.">
        {entries.length === 0 ? (
          <Empty icon="neutral" title="Nothing to show" />
        ) : (
          <Table
            rows={entries}
            columns={{
              What: ({ action }) => titleOf(action),
              About: ({ subject, detail }) => (
                <>
                  <Text text={subject} />
                  <p class="muted small">{detail && <Text text={detail} />}</p>
                </>
              ),
              Who: ({ actor }) => <Who actor={actor} />,
              When: ({ at }) => (
                <span class="unbroken">
                  <Time at={at} exact />
                </span>
              ),
            }}
          />
        )}
        <Pager page={page} more={nextPage !== undefined} />
      </Card>
    );
  },
});
