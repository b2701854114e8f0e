// A release's captured state as files: SQL text for each database, and JSON for the rest.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const releases = join(import.meta.dirname, "releases");
const SEPARATOR = ";\n\n";

const fileOf = ({ binding, name }) => `${binding.toLowerCase()}-${name}.sql`;

export const capturedReleases = () => readdirSync(releases);

/** `client` is what people and agents hold: passwords, tokens and ids. Gives the fixture's directory. */
export function writeFixture(release, { storage: { d1, objects, kv }, providers, client }) {
  const directory = join(releases, release);
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  const json = (name, value) => writeFileSync(join(directory, name), JSON.stringify(value));
  const sql = (name, statements) => {
    if (statements.length > 0) writeFileSync(join(directory, name), statements.join(SEPARATOR) + SEPARATOR);
  };
  sql("d1.sql", d1);
  for (const object of objects) sql(fileOf(object), object.sql);
  json(
    "objects.json",
    objects.map(({ sql: _, ...rest }) => rest),
  );
  json("kv.json", kv);
  json("providers.json", providers);
  json("client.json", client);
  return directory;
}

export function readFixture(release) {
  const path = (name) => join(releases, release, name);
  const json = (name) => JSON.parse(readFileSync(path(name), "utf8"));
  const sql = (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8").split(SEPARATOR).slice(0, -1) : []);
  const objects = json("objects.json").map((object) => ({ ...object, sql: sql(fileOf(object)) }));
  return {
    storage: { d1: sql("d1.sql"), objects, kv: json("kv.json") },
    providers: json("providers.json"),
    client: json("client.json"),
  };
}
