import type { ActivityView } from "../../activity/views.ts";
import { Button, Field, LinkButton, Select } from "../design/forms.tsx";
import { Heading } from "../design/layout.tsx";
import { useLink } from "../design/paging.tsx";
import { Card, Empty } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { usePageContext } from "../page-context.ts";
import { actorsOf, Entry, outcomeLabels } from "./entry.tsx";

export type Filters = Partial<Record<"connection" | "sync" | "person" | "outcome", string>>;

interface ActivityProps {
  /** Absent if the filters were refused. */
  activity?: ActivityView;
  filters: Filters;
  /** Whether this is a later page than the first. */
  paged: boolean;
  connections: string[];
  syncs: string[];
}

const isFiltered = (filters: Filters) => Object.values(filters).some(Boolean);

/** Only an admin may list people and tokens, so the suggestions are the reader and those whom the page names. */
function useSuggestedNames({ entries }: Pick<ActivityView, "entries">): string[] {
  const names = entries.flatMap(actorsOf).map(({ kind, name }) => (kind === "schedule" ? "the schedule" : name));
  return [...new Set([usePageContext().var.context.caller.name, ...names])];
}

function FilterForm({ activity, filters, connections, syncs }: ActivityProps) {
  const anyOf = (names: string[]) => ({ "": "All", ...Object.fromEntries(names.map((name) => [name, name])) });
  return (
    <form method="get" action="/activity" class="filters" aria-label="Filter the activity">
      <Select name="connection" label="Connection" options={anyOf(connections)} value={filters.connection ?? ""} />
      <Select name="sync" label="Sync" options={anyOf(syncs)} value={filters.sync ?? ""} />
      <Field
        name="person"
        label="Person or agent"
        value={filters.person}
        placeholder="Anyone"
        list="people"
        maxlength={254}
        autocomplete="off"
        autocapitalize="none"
      />
      <datalist id="people">
        {useSuggestedNames(activity ?? { entries: [] }).map((name) => (
          <option value={name} />
        ))}
      </datalist>
      <Select name="outcome" label="Outcome" options={{ "": "All", ...outcomeLabels }} value={filters.outcome ?? ""} />
      <div class="row unbroken">
        <Button>Filter</Button>
        {(isFiltered(filters) || !activity) && <a href="/activity">Show all</a>}
      </div>
    </form>
  );
}

function Nothing({ activity, filters, paged }: ActivityProps) {
  if (activity?.searchedTo) return <Empty icon="search" title="Nothing found so far" />;
  if (paged) return <Empty icon="neutral" title="Nothing older" />;
  if (!isFiltered(filters))
    return (
      <Empty icon="neutral" title="Nothing has happened yet">
        Proposals, plans and runs appear here. <a href="/start">Get started</a>
      </Empty>
    );
  return (
    <Empty icon="search" title="Nothing matches these filters">
      {filters.person && "A person is found by their address or its part before the @, and an agent by its whole name."}
    </Empty>
  );
}

function Older({ activity: { nextCursor, searchedTo }, paged }: { activity: ActivityView; paged: boolean }) {
  const link = useLink();
  if (!nextCursor && !paged) return null;
  return (
    <div class="row spread">
      <p class="muted small">{searchedTo && ["Searched back to ", <Time at={searchedTo} exact />, "."]}</p>
      <div class="row">
        {paged && (
          <LinkButton small href={link({ cursor: undefined })}>
            Newest
          </LinkButton>
        )}
        {nextCursor && (
          <LinkButton small href={link({ cursor: nextCursor })} rel="next">
            {searchedTo ? "Search further back" : "Older"}
          </LinkButton>
        )}
      </div>
    </div>
  );
}

export function ActivityPage(props: ActivityProps) {
  const { activity, paged } = props;
  return (
    <>
      <Heading
        title="Activity"
        lead="Every proposal and plan, and each run that changed a record or failed. Newest first."
      />
      <Card>
        <FilterForm {...props} />
      </Card>
      {activity && (
        <Card id="entries">
          {activity.entries.length === 0 ? (
            <Nothing {...props} />
          ) : (
            <ol class="queue">
              {activity.entries.map((entry) => (
                <Entry entry={entry} />
              ))}
            </ol>
          )}
          <Older activity={activity} paged={paged} />
        </Card>
      )}
    </>
  );
}
