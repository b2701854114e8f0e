// A table does not say which of its columns are about a person, so they are recognised by name.
import { isPerson, type Person } from "../../records/person.ts";
import type { DataRecord } from "../../records/values.ts";
import { isUnique, type Relation } from "./catalog.ts";
import type { Column } from "./columns.ts";

const ROLE = "(?:(?:customer|user|contact|buyer|member|subscriber|billing|shipping|primary)_?)?";
const EMAIL = "e?_?mail(?:_?address)?";
const PHONE = "(?:phone|telephone|mobile|mobile_?phone|sms)(?:_?number)?";
/** `manager_email` or `referred_by` is somebody else's. */
const OWN = { email: new RegExp(`^${ROLE}${EMAIL}$`, "i"), phone: new RegExp(`^${ROLE}${PHONE}$`, "i") };
const DETAILS =
  "(?:first|last|middle|full|given|family|display|sur|nick|user)_?name|(?:street|address)(?:_?(?:line)?_?\\d)?|city|zip(?:_?code)?|post(?:al)?_?code|birth_?(?:day|date)|date_?of_?birth|dob|ip(?:_?address)?";
const PERSONAL = new RegExp(`^(?:${ROLE}(?:${EMAIL}|${PHONE}|${DETAILS})|(?!name)${ROLE}name)$`, "i");
const OF_PEOPLE = /customer|user|contact|member|subscriber|people|person|client|lead|profile/i;

/** The columns in which a row has the person's address or number as its own. */
export function ownColumns({ columns }: Relation, person: Person, row: DataRecord): Column[] {
  return columns.filter(({ name }) => OWN[person.kind].test(name) && isPerson(person, row[name]));
}

/** Each row stands for one person, since no two share an address or a number. */
export function hasRowForEachPerson(relation: Relation): boolean {
  return relation.columns.some(
    ({ name }) => (OWN.email.test(name) || OWN.phone.test(name)) && isUnique(relation, [name]),
  );
}

export const isContactColumn = ({ name }: Column) => OWN.email.test(name) || OWN.phone.test(name);

/** A bare `name` is a person's only in a table of people. */
export function personalColumns(relation: Relation): Column[] {
  const ofPeople = hasRowForEachPerson(relation) || OF_PEOPLE.test(relation.name);
  return relation.columns.filter(
    ({ name, generated }) => !generated && (PERSONAL.test(name) || (ofPeople && name === "name")),
  );
}
