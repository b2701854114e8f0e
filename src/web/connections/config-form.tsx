import { z } from "zod";
import { secretFields } from "../../connections/open.ts";
import type { Connector } from "../../connectors/contract/connector.ts";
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
  options?: string[];
  example?: unknown;
}

function configFields(connector: Connector): ConfigField[] {
  const { properties = {}, required = [] } = z.toJSONSchema(connector.config, { io: "input", unrepresentable: "any" });
  const secrets = secretFields(connector);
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
      options: type === "string" ? options?.map(String) : undefined,
      example: examples?.[0] ?? usual,
    };
  });
}

const typed = (field: ConfigField, value: unknown) =>
  value === undefined ? undefined : field.json ? JSON.stringify(value, null, 2) : String(value);

interface ConfigFieldsProps {
  connector: Connector;
  /** What is stored, for a connection that exists. */
  stored?: { config: Record<string, unknown>; secrets: string[] };
  /** A form that was refused. Its secrets are never sent back. */
  posted?: PostedForm;
}

export function ConfigFields({ connector, stored, posted }: ConfigFieldsProps) {
  const control = (field: ConfigField) => {
    const { key, name, secret, options } = field;
    const long = field.json && !field.numeric;
    const kept = stored?.secrets.includes(key);
    const value = secret ? undefined : posted ? posted.one(name) : typed(field, stored?.config[key]);
    const hint = [field.hint, long && "Written as JSON", kept && "Leave it empty to keep the stored one"]
      .filter(Boolean)
      .join(" · ");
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
    const placeholder = kept ? "Stored, and never shown" : typed(field, field.example);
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
        {kept && !field.required && <Choice name="remove" value={key} label={`Remove the stored ${field.label}`} />}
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
    if (text)
      return [
        [
          field.key,
          field.json ? typedJson(text, `${field.label} is not ${field.numeric ? "a number" : "valid JSON"}.`) : text,
        ],
      ];
    return purpose === "change" && (!field.secret || form.all("remove").includes(field.key)) ? [[field.key, null]] : [];
  });
  return Object.fromEntries(entries);
}
