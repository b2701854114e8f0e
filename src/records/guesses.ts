// What agents write when they guess the query language, each with the right way to say it.
import type { z } from "zod";

const WITH = '"with": {"orders": {"stream": "orders", "on": {"customer_id": "id"}}}';
const TOTALS = '"aggregate": [{"fn": "sum", "field": "total", "as": "spent"}]';
const CONDITION = '{"field": "country", "op": "eq", "value": "FR"}';

export const SQL_AS_STREAM =
  `this is SQL, and a stream is the name of a table or object. Filter it with "where", add related streams with ${WITH}, ` +
  `and total one with ${TOTALS} inside it`;

export const looksLikeSql = (name: string) =>
  /^[\s(]*(select\s.*\bfrom\b|select\s+[\d*]|with\s.*\bselect\b|\S+(\s+\w+){0,4}\s+join\s.*\son\s)/is.test(
    name.slice(0, 5000),
  );

/** The answer to a relation's `list` that is not true or false. It is usually the names of the wanted fields. */
export function wayToList(given: unknown): string {
  const names = [given]
    .flat()
    .filter((each) => typeof each === "string" && /^[\w.]{1,60}$/.test(each) && each !== "true");
  const fields = names.length > 0 ? names.slice(0, 5) : ["sku"];
  const map = `{"from": "<relation>", "each": "${fields[0]}"}`;
  return `write "list": true, and name its fields with "fields": ${JSON.stringify(fields)}. A mapping gives the bare values with ${map}`;
}

type Guesses = [keys: RegExp, answer: string][];

const ofAnyStream: Guesses = [
  [/^(joins?|include|relations?|related|lookup|expand)$/, `add a related stream with ${WITH}`],
  [
    /^(sql|query)$/,
    `no SQL is taken here. Name a "stream", filter it with "where", and add related streams with ${WITH}`,
  ],
  [
    /^(filters?|having|conditions?)$/,
    `write "where": [${CONDITION}]. It can test a relation's total, as "orders.spent"`,
  ],
  [/^(any|or)$/, 'put {"any": [conditions]} into "where"'],
];

const guesses = {
  source: [
    ...ofAnyStream,
    [
      /^(aggregates?|groupBy)$/,
      `a sync has one record for each record of its stream. For totals, put ${TOTALS} inside ${WITH}`,
    ],
    [/^(fields|select|columns)$/, "the mapping says which fields are read"],
  ],
  from: [
    ...ofAnyStream,
    [/^(aggregate|groupBy|fields|orderBy|limit)$/, 'this goes beside "from", or inside a relation of "with"'],
  ],
  question: [
    [/^(with|where|connection|stream)$/, 'it goes inside "from"'],
    [/^(sql|query)$/, `no SQL is taken here. Write "from": {"connection", "stream"}, with "where" and ${WITH}`],
    [/^having$/, `put the total into a relation, with ${TOTALS} inside ${WITH}, and test it in the "where" of "from"`],
  ],
  relation: [
    ...ofAnyStream,
    [
      /^(left|right|key|foreignKey|localKey|using)$/,
      'pair the fields with "on": {"its field": "this record\'s field"}',
    ],
    [
      /^(type|required)$/,
      'a relation drops no record. To keep only those with a match, test it in the parent\'s "where"',
    ],
    [/^(limit|first|last)$/, 'a relation gives its first record by "orderBy", or all of them with "list": true'],
    [/^(groupBy|aggregates|count|sum|avg|min|max)$/, `write ${TOTALS}, which totals for each parent record`],
  ],
  condition: [
    [/^(or|\$or|anyOf)$/, `write {"any": [${CONDITION}, ...]}`],
    [/^(and|\$and|all|allOf)$/, 'all conditions of "where" must hold, so list them there'],
  ],
} satisfies Record<string, Guesses>;

/** The error of an object schema for a key that is a known guess. */
export function guessedKeys(place: keyof typeof guesses) {
  return (issue: z.core.$ZodRawIssue): string | undefined => {
    if (issue.code !== "unrecognized_keys") return undefined;
    const answers = issue.keys.flatMap((key) =>
      guesses[place].filter(([keys]) => keys.test(key)).map(([, answer]) => `there is no "${key}": ${answer}`),
    );
    return answers[0];
  };
}
