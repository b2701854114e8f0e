import { z } from "zod";
import { keyedFields } from "../../connections/changed-config.ts";
import { secretFields } from "../../connections/open.ts";
import type { Connector } from "../../connectors/contract/connector.ts";
import { isObject, parseJson } from "../../records/json.ts";
import { sha256 } from "../../records/sha256.ts";
import { Choice, Field, Select, TextArea } from "../design/forms.tsx";
import { type PostedForm, typedJson } from "../page-context.ts";
import { spelledOut } from "../words.ts";

interface ConfigField {
  key: string;
  name: string;
  label: string;
  hint?: string;
  required: boolean;
  secret: boolean;
  /** Anything but text is typed as JSON. */
  json: boolean;
  numeric: boolean;
  /** For a field of named entries: the hidden field that says which entries the form first showed. */
  shownName?: string;
  options?: string[];
  example?: unknown;
}

function configFields(connector: Connector): ConfigField[] {
  const { properties = {}, required = [] } = z.toJSONSchema(connector.config, { io: "input", unrepresentable: "any" });
  const [secrets, keyed] = [secretFields(connector), keyedFields(connector)];
  return Object.entries(properties).map(([key, schema]) => {
    const {
      title,
      description,
      type,
      enum: options,
      examples,
      default: usual,
    } = typeof schema === "object" ? schema : ({} as z.core.JSONSchema.JSONSchema);
    return {
      key,
      name: `config.${key}`,
      label: title ?? spelledOut(key),
      hint: description,
      required: required.includes(key),
      secret: secrets.includes(key),
      json: type !== "string",
      numeric: type === "number" || type === "integer",
      shownName: keyed.includes(key) ? `shown.${key}` : undefined,
      options: type === "string" ? options?.map(String) : undefined,
      example: examples?.[0] ?? usual,
    };
  });
}

const typed = (field: ConfigField, value: unknown) =>
  value === undefined ? undefined : field.json ? JSON.stringify(value, null, 2) : String(value);

const entryDigest = (entry: unknown) => sha256(JSON.stringify(entry)).slice(0, 16);

const entryDigests = (entries: unknown) =>
  JSON.stringify(Object.entries(isObject(entries) ? entries : {}).map(([name, entry]) => [name, entryDigest(entry)]));

/** Only what the person added, edited or removed, so that an entry which someone else has saved since stays as it is. */
function changedEntries(entries: Record<string, unknown>, shownDigests = "") {
  const shown = new Map(z.array(z.tuple([z.string(), z.string()])).safeParse(parseJson(shownDigests)).data);
  const removed = [...shown.keys()].filter((name) => !Object.hasOwn(entries, name)).map((name) => [name, null]);
  const edited = Object.entries(entries).filter(([name, entry]) => shown.get(name) !== entryDigest(entry));
  return Object.fromEntries([...removed, ...edited]);
}

interface ConfigFieldsProps {
  connector: Connector;
  /** What is stored, for a connection that exists. */
  stored?: { config: Record<string, unknown>; secrets: string[] };
  /** A form that was refused. Its secrets are never sent back. */
  posted?: PostedForm;
  /** The secret fields whose typed values the form carries sealed. */
  held?: string[];
}

/** Sends a posted form's config once more, without its secrets. */
export function HiddenConfig({ connector, posted }: { connector: Connector; posted: PostedForm }) {
  const names = configFields(connector).flatMap(({ name, secret, shownName }) =>
    secret ? [] : [name, shownName ?? []].flat(),
  );
  return (
    <>
      {[...names, "remove"].flatMap((name) =>
        posted.all(name).map((value) => <input type="hidden" name={name} value={value} />),
      )}
    </>
  );
}

export function ConfigFields({ connector, stored, posted, held }: ConfigFieldsProps) {
  const control = (field: ConfigField) => {
    const { key, name, secret, options, shownName } = field;
    const long = field.json && !field.numeric;
    const kept = stored?.secrets.includes(key);
    const isHeld = held?.includes(name);
    const keeps = isHeld
      ? "Leave it empty to use the one that you typed"
      : kept && "Leave it empty to keep the stored one";
    const value = secret ? undefined : posted ? posted.one(name) : typed(field, stored?.config[key]);
    const hint = [field.hint, long && "Written as JSON", keeps].filter(Boolean).join(" · ");
    // A text field that the schema leaves optional is often one of several ways to sign in, and one of them is needed.
    const label = long && !field.required ? `${field.label} (optional)` : field.label;
    if (options) {
      const choices = Object.fromEntries(options.map((option) => [option, option]));
      return (
        <Select
          name={name}
          label={label}
          hint={hint}
          value={value}
          options={field.required ? choices : { "": "Default", ...choices }}
        />
      );
    }
    const placeholder = isHeld
      ? "Typed, and never shown"
      : kept
        ? "Stored, and never shown"
        : typed(field, field.example);
    const shared = {
      name,
      label,
      hint,
      placeholder,
      required: field.required && !kept,
      spellcheck: false,
      autocapitalize: "off" as const,
    };
    return (
      <div>
        {long ? (
          <TextArea {...shared} class="code" rows={4} autocomplete="off">
            {value}
          </TextArea>
        ) : (
          <Field
            {...shared}
            type={secret ? "password" : "text"}
            value={value}
            inputmode={field.numeric ? "decimal" : undefined}
            autocomplete={secret ? "new-password" : "off"}
          />
        )}
        {kept && !field.required && (
          <Choice
            name="remove"
            value={key}
            label={`Remove the stored ${field.label}`}
            checked={posted?.all("remove").includes(key)}
          />
        )}
        {stored && shownName && (
          <input type="hidden" name={shownName} value={posted?.one(shownName) ?? entryDigests(stored.config[key])} />
        )}
      </div>
    );
  };
  // Connectors list their credentials first. What follows them is seldom needed.
  const fields = configFields(connector);
  const rare = fields.splice(fields.findLastIndex(({ required, secret }) => required || secret) + 1);
  const used = rare.some(({ key, name }) => posted?.one(name) ?? stored?.config[key] !== undefined);
  return (
    <>
      {fields.map(control)}
      {rare.length > 0 && (
        <details open={used}>
          <summary>More: {rare.map(({ label }) => label).join(", ")}</summary>
          <div class="stack">{rare.map(control)}</div>
        </details>
      )}
    </>
  );
}

/** In a change, null removes a field, and a secret that was left empty stays as it is. */
export function postedConfig(connector: Connector, form: PostedForm, purpose: "create" | "change") {
  const entries = configFields(connector).flatMap((field) => {
    const text = form.one(field.name)?.trim();
    const fault = `${field.label} is not ${field.numeric ? "a number" : "valid JSON"}.`;
    const value = text && field.json ? typedJson(text, fault) : text;
    if (purpose === "change" && field.shownName && (!text || isObject(value))) {
      const changes = changedEntries(isObject(value) ? value : {}, form.one(field.shownName));
      return Object.keys(changes).length > 0 ? [[field.key, changes]] : [];
    }
    if (text) return [[field.key, value]];
    return purpose === "change" && (!field.secret || form.all("remove").includes(field.key)) ? [[field.key, null]] : [];
  });
  return Object.fromEntries(entries);
}
