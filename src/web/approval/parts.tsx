import type { Child, PropsWithChildren } from "hono/jsx";
import type { ActorView } from "../../access/caller.ts";
import type { Action } from "../../connectors/action.ts";
import type { Fault } from "../design/fault.tsx";
import { Button, Form, TextArea } from "../design/forms.tsx";
import { Icon } from "../design/icon.tsx";
import { Card, ErrorNotice, type Tone } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";
import { useMay } from "../visit.ts";

export function Who({ actor }: { actor: ActorView }) {
  if (actor.kind === "schedule") return <>the schedule</>;
  return (
    <>
      <strong>
        <Text text={actor.name} />
      </strong>
      {actor.kind === "token" && actor.client && actor.client !== actor.name && (
        <>
          {" through "}
          <Text text={actor.client} />
        </>
      )}
    </>
  );
}

export function Asked({ actor, at }: { actor: ActorView; at: string }) {
  return (
    <>
      Asked by <Who actor={actor} />, <Time at={at} />
    </>
  );
}

export function Quote({ caption, text }: { caption: string; text: string }) {
  return (
    <figure class="quote">
      <figcaption class="muted small">{caption}</figcaption>
      <blockquote>
        <Text text={text} />
      </blockquote>
    </figure>
  );
}

export interface Risk {
  tone: Tone;
  title: string;
  detail?: string;
}

const severity: Tone[] = ["danger", "warn", "info", "neutral", "good"];

const gravestFirst = (risks: Risk[]) => risks.toSorted((a, b) => severity.indexOf(a.tone) - severity.indexOf(b.tone));

export function Risks({ title, risks }: { title: string; risks: Risk[] }) {
  return (
    <Card title={title} id="risks">
      <ul class="risks">
        {gravestFirst(risks).map(({ tone, title, detail }) => (
          <li class={tone}>
            <Icon name={tone} />
            <p>
              <strong>
                <Text text={title} />
              </strong>{" "}
              <span class={title ? "muted" : undefined}>
                <Text text={detail ?? ""} />
              </span>
            </p>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Unavailable({ fault }: { fault: Fault & { code?: string } }) {
  const title =
    fault.code === "conflict"
      ? "This cannot be approved as it stands."
      : "The live values could not be read, so this cannot be approved now.";
  return (
    <ErrorNotice error={fault} title={title}>
      <p>
        <a href="?">Check again</a>
      </p>
    </ErrorNotice>
  );
}

interface DecisionProps {
  digest: string;
  /** The label of the button that approves and applies. Without it only rejection is offered. */
  effect?: string;
  destructive?: boolean;
  /** What approving without applying means. */
  later: string;
  note?: string;
  freshness: Child;
}

export function Decision({
  digest,
  effect,
  destructive,
  later,
  note,
  freshness,
  children,
}: PropsWithChildren<DecisionProps>) {
  if (!useMay("decide")) {
    return (
      <Card title="Waiting for an approver" id="decision" lead={freshness}>
        <p>Your role can look but not decide. Send this page's address to an approver or an admin.</p>
      </Card>
    );
  }
  return (
    <Card title="Your decision" id="decision" lead={freshness}>
      {children}
      <Form values={{ digest }}>
        <TextArea name="note" label="Note for the agent (optional)" placeholder="What should change?" maxlength={1000}>
          {note}
        </TextArea>
        <div class="decision">
          {effect && (
            <>
              <Button name="decision" value="approve_and_apply" look={destructive ? "destructive" : "primary"}>
                {effect}
              </Button>
              <Button name="decision" value="approve" aria-describedby="later">
                Approve for later
              </Button>
            </>
          )}
          <Button name="decision" value="reject" look="danger">
            Reject
          </Button>
        </div>
        {effect && (
          <p id="later" class="muted small">
            {later}
          </p>
        )}
      </Form>
    </Card>
  );
}

export function SkipToDecision() {
  return (
    <a class="aside small" href="#decision">
      Decide ↓
    </a>
  );
}

export const riskLevels: Record<Action["risk"], [Tone, string]> = {
  low: ["good", "Low risk"],
  medium: ["warn", "Medium risk"],
  high: ["danger", "High risk"],
};
