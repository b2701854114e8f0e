import { peopleCancelInvitation } from "../../operations/access/people-cancel-invitation.ts";
import { peopleInvite } from "../../operations/access/people-invite.ts";
import { peopleList } from "../../operations/access/people-list.ts";
import { peopleRemove } from "../../operations/access/people-remove.ts";
import { peopleResetPassword } from "../../operations/access/people-reset-password.ts";
import { peopleSetRole } from "../../operations/access/people-set-role.ts";
import type { Role } from "../../security/caller.ts";
import { plural } from "../../wording.ts";
import { ActionButton, Button, Confirm, Field, Form, Radios, Select } from "../design/forms.tsx";
import { Badge, Card, Table } from "../design/parts.tsx";
import { Time } from "../design/time.tsx";
import { call, type PostedForm, type ResultOf, usePageContext } from "../page-context.ts";
import { capitalised } from "../words.ts";
import { ShownOnce, settingsTab } from "./frame.tsx";

const roles: Record<Role, string> = {
  viewer: "Sees everything, and decides nothing.",
  approver: "Also approves, rejects and runs syncs.",
  admin: "Also manages people, tokens, connections and what is automatic.",
};

type People = ResultOf<typeof peopleList>;

function Manage({ person: { id, email, role } }: { person: People["people"][number] }) {
  const options = Object.fromEntries(Object.keys(roles).map((name) => [name, capitalised(name)]));
  return (
    <details name="person">
      <summary>
        Manage<span class="unseen"> {email}</span>
      </summary>
      <Form action="/settings" values={{ personId: id }}>
        <Select id={`role-${id}`} name="newRole" label="Role" options={options} value={role} />
        <div class="row">
          <Button small name="intent" value="role">
            Save role
          </Button>
          <Button small name="intent" value="reset">
            Reset password
          </Button>
        </div>
      </Form>
      <Confirm
        opener="Remove this person"
        button="Remove"
        action="/settings"
        values={{ intent: "remove", personId: id }}
      >
        {email} is signed out, and their tokens, clients and links stop working. Their decisions stay.
      </Confirm>
    </details>
  );
}

type Link = People["resets"][number] & { role?: Role };

function OpenLinks({ title, noun, links }: { title: string; noun: string; links: Link[] }) {
  if (links.length === 0) return null;
  return (
    <Card title={title}>
      <Table
        rows={links}
        columns={{
          Person: ({ email }) => email,
          ...(links[0]?.role && { Role: ({ role = "" }: { role?: string }) => capitalised(role) }),
          Expires: ({ expiresAt }) => <Time at={expiresAt} />,
          "": ({ id, email }) => (
            <ActionButton
              small
              action="/settings"
              values={{ intent: "cancel", invitationId: id }}
              aria-label={`Cancel the ${noun} of ${email}`}
            >
              Cancel
            </ActionButton>
          ),
        }}
      />
    </Card>
  );
}

function PeopleTab({ people, invitations, resets, posted }: People & { posted?: PostedForm }) {
  const { caller } = usePageContext().var.context;
  return (
    <>
      <Card title="People">
        <Table
          rows={people}
          columns={{
            Person: ({ id, email }) => (
              <>
                {email} {id === caller.id && <Badge tone="info">You</Badge>}
              </>
            ),
            Role: ({ role }) => capitalised(role),
            Passkeys: ({ passkeys }) => (passkeys ? plural(passkeys, "passkey") : "None"),
            "": (person) => <Manage person={person} />,
          }}
        />
      </Card>
      <OpenLinks title="Invited" noun="invitation" links={invitations} />
      <OpenLinks title="Password resets" noun="reset link" links={resets} />
      <Card title="Invite someone" lead="You get a link to send them. Countersign sends no email.">
        <Form action="/settings" values={{ intent: "invite" }} class="stack narrow">
          <Field
            name="email"
            type="email"
            label="Email address"
            value={posted?.one("email")}
            required
            autocomplete="off"
          />
          <Radios legend="Role" name="role" hints={roles} value={posted?.one("role") ?? "approver"} />
          <Button look="primary">Make an invitation link</Button>
        </Form>
      </Card>
    </>
  );
}

const oneTimeLink = (title: string, { url, expiresAt }: { url: string; expiresAt: string }) => (
  <ShownOnce title={title} secret={url}>
    Send them this link, which expires <Time at={expiresAt} />.
  </ShownOnce>
);

export const peopleTab = settingsTab({
  name: "People",
  content: async (c, posted) => <PeopleTab {...(await call(c, peopleList))} posted={posted} />,
  forms(c, form, show) {
    const personId = form.one("personId");
    return {
      invite: async () =>
        show(
          oneTimeLink(
            "The invitation is ready.",
            await call(c, peopleInvite, { email: form.one("email"), role: form.one("role") }),
          ),
        ),
      reset: async () =>
        show(oneTimeLink("They can now choose a new password.", await call(c, peopleResetPassword, { personId }))),
      role: () => call(c, peopleSetRole, { personId, role: form.one("newRole") }).then(() => "/settings?done=saved"),
      remove: () => call(c, peopleRemove, { personId }).then(() => "/settings?done=removed"),
      cancel: () =>
        call(c, peopleCancelInvitation, { invitationId: form.one("invitationId") }).then(
          () => "/settings?done=revoked",
        ),
    };
  },
});
