import { compileMapping, Rejection } from "../../../src/engine/mapping/compile.ts";

export const compile = (mapping, sides = {}) =>
  compileMapping(mapping, { source: null, destination: null, timezone: "UTC", ...sides });

/** What one entry makes of the source field `v`: the value, or `{ rejected }`. */
export async function converted(entry, v, sides) {
  const result = (await compile({ T: "template" in entry ? entry : { from: "v", ...entry } }, sides)).map({ v });
  return result instanceof Rejection ? { rejected: result.reason } : result.T;
}
