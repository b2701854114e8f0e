import type { Action } from "../../connectors/contract/action.ts";
import type { ActorView } from "../../security/caller.ts";
import type { Fault } from "../design/fault.tsx";
import { Icon } from "../design/icon.tsx";
import { Card, ErrorNotice, type Tone } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { Text } from "../design/value.tsx";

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

export function AgentReason({ reason }: { reason?: string }) {
  return reason ? <Quote caption="In the agent's own words, not checked" text={reason} /> : null;
}

export interface Risk {
  tone: Tone;
  title: string;
  detail?: string;
}

type PossibleRisk = [applies: boolean, tone: Tone, title: string, detail: string];

export const risksThatApply = (possible: PossibleRisk[]): Risk[] =>
  possible.filter(([applies]) => applies).map(([, tone, title, detail]) => ({ tone, title, detail }));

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

export const riskLevels: Record<Action["risk"], [Tone, string]> = {
  low: ["good", "Low risk"],
  medium: ["warn", "Medium risk"],
  high: ["danger", "High risk"],
};
