import { Menu, NamePicker, SectionCard, SettingControl, Tick, useEditor } from "../controls.tsx";
import type { DestinationForm } from "../form/destination.ts";
import { CREATE_LABEL } from "../labels.ts";
import { ListPicker } from "./list-picker.tsx";

export function DestinationSection({ form, search }: { form: DestinationForm; search: string }) {
  const { working, outlines, connections } = useEditor();
  const { connection, stream, create } = working.destination;
  const [written, streams] = [outlines.written(working), outlines.streams(connection, "destination")];
  const createsStreams = outlines.createsStreams(connection);
  const isReadOnly = streams?.length === 0 && !createsStreams;
  return (
    <SectionCard id="destination" lead="Where the records go.">
      <div class="controls">
        <Menu input={form.connection} label="To the connection" choices={connections} />
        {connection && !isReadOnly && (
          <NamePicker
            input={form.stream}
            label="Write its"
            names={streams}
            another={createsStreams && "A new table…"}
          />
        )}
      </div>
      {isReadOnly && <p class="muted">A sync can write nothing in this connection. Choose another.</p>}
      {written && <ListPicker names={form.lists} written={written} search={search} />}
      {Object.entries(form.settings).map(([name, input]) => (
        <SettingControl name={name} input={input} />
      ))}
      {stream && (create || written?.createsFields || written?.lists) && (
        <Tick
          input={form.create}
          label={CREATE_LABEL}
          hint="The plan names each field, list or table that is missing, and approving it creates them."
        />
      )}
    </SectionCard>
  );
}
