import type { Child, PropsWithChildren } from "hono/jsx";
import { Value } from "../design/value.tsx";
import { type Op, OpSymbol, ops } from "./counts.tsx";

/** One record of a plan or a proposal, under a label that a person recognises. */
export function RecordItem({ op, label, mark, children }: PropsWithChildren<{ op: Op; label: string; mark?: Child }>) {
  return (
    <li>
      <OpSymbol op={op} />
      <div class="row">
        <h3>
          <Value value={label} />
        </h3>
        <span class={`toned small ${ops[op].tone}`}>{ops[op].planned}</span>
        {mark}
      </div>
      <div class="stack tight">{children}</div>
    </li>
  );
}
