import { Menu, NamePicker, NamesPicker, SectionCard, useEditor } from "../controls.tsx";
import type { SourceForm } from "../form/source.ts";
import { KEY_LABEL } from "../labels.ts";
import { fieldNamed, namesOf } from "../outlines.ts";
import { Conditions } from "./filter.tsx";

export function SourceSection({ form }: { form: SourceForm }) {
  const { working, outlines, connections } = useEditor();
  const { source } = working;
  const [stream, fields] = [outlines.read(source), outlines.ownFields(source)];
  const usualKey = stream?.key ?? (stream?.fields ? fieldNamed(fields, stream.idField)?.name : stream?.idField);
  return (
    <SectionCard id="source" lead="Where the records come from.">
      <div class="controls">
        <Menu input={form.connection} label="From the connection" choices={connections} />
        {source.connection && (
          <NamePicker
            input={form.stream}
            label="Read its"
            names={outlines.streams(source.connection, "source")}
            another={false}
          />
        )}
      </div>
      {source.stream && (
        <details open={!usualKey}>
          <summary>How records and their changes are recognised</summary>
          <div class="stack">
            <NamesPicker
              form={form.key}
              several
              label={KEY_LABEL}
              hint="A field that every record has, that no two share, and that does not change."
              names={namesOf(fields)}
              none={usualKey && `The usual one (${usualKey})`}
            />
            <NamePicker
              input={form.cursorField}
              label="Changes are found by"
              hint="The time of a record's last change. Without one, every run reads everything."
              names={namesOf(fields)}
              none={stream?.cursorField ? `The usual one (${stream.cursorField})` : "No field"}
            />
          </div>
        </details>
      )}
    </SectionCard>
  );
}

export function FilterSection({ form }: { form: SourceForm }) {
  const { working, outlines } = useEditor();
  const lead = form.where.rows.length > 0 ? "A record is taken if all of this holds." : "Every record is taken.";
  const isRelatedList = ({ name }: { name: string }) => Object.hasOwn(working.source.with ?? {}, name);
  return (
    <SectionCard id="filter" lead={lead}>
      <Conditions form={form.where} fields={outlines.fields(working.source).filter((each) => !isRelatedList(each))} />
    </SectionCard>
  );
}
