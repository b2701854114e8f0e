import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { parseJson } from "../../../records/json.ts";
import type { Outlines } from "../outlines.ts";
import type { Working } from "../working.ts";
import { flag, text } from "./codecs.ts";
import { namesForm, type Place, patched, patchedOrNone } from "./place.ts";
import { propertiesOf, settingsForm } from "./settings.ts";

const pick = z.object({
  option: z.string(),
  list: z.union([z.string(), z.number()]),
  /** The option holds several lists. */
  several: z.boolean(),
  /** The list is yet to be created. */
  isNew: z.boolean().optional(),
});

/** A list as the picker posts it. It says where it belongs, so it can be read while the provider cannot. */
export type ListPick = z.infer<typeof pick>;

type Options = Working["destination"]["options"];

/** The lists that `options` name. An empty name is a recipe's blank. */
export function picksIn(options: Options, listOptions: string[]): ListPick[] {
  return listOptions.flatMap((option) =>
    [options?.[option]].flat().flatMap((list) => {
      const found = pick.safeParse({ option, list, several: Array.isArray(options?.[option]) }).data;
      return found && list !== "" ? found : [];
    }),
  );
}

function listsForm(place: Place, before: Options) {
  const names = { options: place.at("options").name, picks: place.name, search: place.at("search").name };
  const listOptions = place.at("options").posted;
  const picks = place.posted.flatMap((posted) => pick.safeParse(parseJson(posted)).data ?? []);
  if (isDeepStrictEqual(picks, picksIn(before, listOptions))) return { names, parts: {}, creates: false };
  const parts = listOptions.map((option) => {
    const own = picks.filter((each) => each.option === option);
    return [option, { value: own[0]?.several ? own.map(({ list }) => list) : own[0]?.list }] as const;
  });
  return { names, parts: Object.fromEntries(parts), creates: picks.some(({ isNew }) => isNew) };
}

export function destinationForm(place: Place, before: Working["destination"], outlines: Outlines) {
  const written = outlines.written({ destination: before });
  const lists = listsForm(place.at("lists"), before.options);
  const settings = settingsForm(
    place.at("options"),
    propertiesOf(written?.options),
    before.options,
    written?.lists?.options,
  );
  const parts = {
    connection: place.input("connection", before.connection, text),
    stream: place.input("stream", before.stream, text),
    matchOn: namesForm(place.at("matchOn"), before.matchOn),
    create: place.input("create", before.create, flag),
  };
  // A list's id or a field that identifies records means something else in another place.
  const moves = parts.connection.edited || parts.stream.edited;
  const value = patched(before, {
    ...parts,
    options: { value: moves ? undefined : patchedOrNone(before.options, { ...settings, ...lists.parts }) },
    ...(parts.stream.edited && before.stream !== "" && { matchOn: { value: undefined } }),
    ...(lists.creates && !moves && { create: { value: true } }),
  });
  return { ...parts, settings, lists: lists.names, value };
}
export type DestinationForm = ReturnType<typeof destinationForm>;
