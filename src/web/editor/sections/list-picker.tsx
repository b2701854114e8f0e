import type { Outline } from "../../../connections/outline.ts";
import { number, plural } from "../../../wording.ts";
import { Choice, Field } from "../../design/forms.tsx";
import { Text } from "../../design/value.tsx";
import { UpdateButton, useEditor } from "../controls.tsx";
import { type DestinationForm, type ListPick, picksIn } from "../form/destination.ts";
import { propertiesOf } from "../form/settings.ts";

const SHOWN = 8;

type Written = NonNullable<Outline["written"]>;
type List = NonNullable<Written["lists"]>["all"][number];

const folded = (name: string) => name.trim().toLowerCase();
const searchable = (name: string) => folded(name).normalize("NFD").replace(/\p{M}/gu, "");

const isOf = ({ list }: ListPick, { id, name }: List) =>
  typeof list === "number" ? list === id : folded(list) === folded(name);

/** The options of this destination that hold lists. Their schema tells names from ids, and one list from several. */
function slotsOf({ options, lists }: Written) {
  return Object.entries(propertiesOf(options)).flatMap(([option, { type, items }]) => {
    const byName = (type === "array" ? Object(items).type : type) === "string";
    return lists?.options.includes(option) ? { option, several: type === "array", byName } : [];
  });
}

/** Those that have every word of `search`, the one with just that name first. */
function found(lists: List[], search: string): List[] {
  const words = searchable(search).split(/\s+/);
  const isExact = ({ name }: List) => Number(folded(name) === folded(search));
  return lists
    .filter(({ id, name }) => words.every((word) => searchable(`${name} #${id}`).includes(word)))
    .toSorted((a, b) => isExact(b) - isExact(a));
}

export function ListPicker({
  names,
  written,
  search,
}: {
  names: DestinationForm["lists"];
  written: Written;
  search: string;
}) {
  const { options, create } = useEditor().working.destination;
  const slots = slotsOf(written);
  const [byName, byId] = [slots.find((slot) => slot.byName), slots.find((slot) => !slot.byName)];
  const usual = byName ?? byId;
  if (!written.lists || !usual) return null;

  const { all, more } = written.lists;
  const chosen = picksIn(
    options,
    slots.map(({ option }) => option),
  );
  const matches = found(all, search).filter((list) => !chosen.some((pick) => isOf(pick, list)));
  const isShared = ({ name }: List) => all.filter((each) => folded(each.name) === folded(name)).length > 1;
  // A name means the same in another account, but cannot tell two lists apart.
  const pickOf = (list: List): ListPick => {
    const { option, several, byName: named } = (isShared(list) && byId) || usual;
    return { option, list: named ? list.name : list.id, several };
  };
  const wanted = byName && search.trim() && { option: byName.option, list: search.trim(), several: byName.several };
  const isKnown = (pick: ListPick) => all.some((list) => isOf(pick, list));
  const isNew = wanted && !isKnown(wanted) && !chosen.some(({ list }) => folded(String(list)) === folded(wanted.list));

  const choice = (pick: ListPick, label: string, hint?: string) => (
    <Choice
      type={usual.several ? "checkbox" : "radio"}
      id={`${names.picks}-${encodeURIComponent(JSON.stringify([pick.option, pick.list]))}`}
      name={names.picks}
      value={JSON.stringify(pick)}
      checked={chosen.includes(pick)}
      label={<Text text={label} />}
      hint={hint}
    />
  );
  const existing = (pick: ListPick, list: List) => choice(pick, list.name, isShared(list) ? `#${list.id}` : undefined);
  const missing = (pick: ListPick) =>
    typeof pick.list === "string" && create
      ? choice(pick, pick.list, "It is created when the plan is approved.")
      : choice(
          pick,
          typeof pick.list === "number" ? `#${pick.list}` : pick.list,
          "The account has no such list. Choose another.",
        );
  return (
    <fieldset class="stack tight" id="lists">
      <legend>{usual.several ? "Lists that they join" : "List"}</legend>
      {slots.map(({ option }) => (
        <input type="hidden" name={names.options} value={option} />
      ))}
      {chosen.map((pick) => {
        const list = all.find((each) => isOf(pick, each));
        return list ? existing(pick, list) : missing(pick);
      })}
      {matches.slice(0, SHOWN).map((list) => existing(pickOf(list), list))}
      {isNew && choice({ ...wanted, isNew: true }, `Create the list “${wanted.list}”`)}
      <Field
        type="search"
        name={names.search}
        value={search}
        maxlength={200}
        autocomplete="off"
        label={byName ? "Find a list, or name a new one" : "Find a list"}
        hint={[
          search && matches.length === 0 && "No other list has these words.",
          matches.length > SHOWN && `${plural(matches.length - SHOWN, "more list")} not shown.`,
          more && `Only the first ${number(all.length)} lists are searched.`,
        ]
          .filter(Boolean)
          .join(" ")}
      />
      <UpdateButton>Find</UpdateButton>
    </fieldset>
  );
}
