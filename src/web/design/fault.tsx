import { Text } from "./value.tsx";

export interface Fault {
  message: string;
  next?: string;
}

const operationName =
  /\b(?:connections|syncs|plans|proposals|state|records)\.[a-z]\w+|\.(?:apply|propose)\b|approvalUrl/;

/** Errors are written for agents too. A person gets the advice that makes sense without an operation's name. */
export function adviceOf({ next = "" }: Fault): string {
  return next
    .replaceAll(" with connections.update", "")
    .split(/(?<=\.) /)
    .filter((sentence) => !operationName.test(sentence))
    .join(" ");
}

/** Our own sentence, and then the provider's words if the message quotes them. */
const partsOf = ({ message }: Fault) => message.split(/ It said: (.*)/s);

export const causeOf = (fault: Fault) => partsOf(fault)[0] ?? "";

/** What to do about a fault, with the provider's words as small print. */
export function Remedy({ fault }: { fault: Fault }) {
  const said = partsOf(fault)[1];
  return (
    <>
      <Text text={adviceOf(fault)} />
      {said && (
        <p class="muted small">
          It said: <Text text={said} />
        </p>
      )}
    </>
  );
}
