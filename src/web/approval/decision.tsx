import type { Child, PropsWithChildren } from "hono/jsx";
import { Button, Form, TextArea } from "../design/forms.tsx";
import { Card } from "../design/parts.tsx";
import { useMay } from "../page-context.ts";

interface DecisionProps {
  digest: string;
  /** The label of the button that approves and applies. Without it only rejection is offered. */
  effect?: string;
  destructive?: boolean;
  /** What approving without applying means. Without it, that is not offered. */
  later?: Child;
  /** A choice that goes with an approval. */
  option?: Child;
  /** It is already approved, and that can be taken back. */
  revocable?: boolean;
  note?: string;
  freshness: Child;
}

export function Decision({
  digest,
  effect,
  destructive,
  later,
  option,
  revocable,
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
        {effect && option}
        <div class="decision">
          {effect && (
            <>
              <Button name="decision" value="approve_and_apply" look={destructive ? "destructive" : "primary"}>
                {effect}
              </Button>
              {later && (
                <Button name="decision" value="approve" aria-describedby="later">
                  Approve for later
                </Button>
              )}
            </>
          )}
          {revocable && (
            <Button name="decision" value="revoke">
              Take the approval back
            </Button>
          )}
          <Button name="decision" value="reject" look="danger">
            Reject
          </Button>
        </div>
        {effect && later && (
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
