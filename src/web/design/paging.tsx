import { usePageContext } from "../page-context.ts";
import { Button, LinkButton } from "./forms.tsx";

/** This page's address with some of its query changed. */
export function useLink(anchor = "") {
  const url = new URL(usePageContext().req.url);
  return (changes: Record<string, string | number | undefined>) => {
    const query = new URLSearchParams(url.search);
    query.delete("done");
    for (const [name, value] of Object.entries(changes)) {
      if (value === undefined) query.delete(name);
      else query.set(name, String(value));
    }
    return `?${query}${anchor && `#${anchor}`}`;
  };
}

export function Pager({
  page,
  more,
  anchor,
  children,
}: {
  page: number;
  more: boolean;
  anchor?: string;
  children?: string;
}) {
  const link = useLink(anchor);
  if (page === 1 && !more && !children) return null;
  return (
    <div class="row spread">
      <p class="muted small">{children ?? `Page ${page}`}</p>
      <div class="row">
        {page > 1 && (
          <LinkButton small href={link({ page: page - 1 })} rel="prev">
            Previous
          </LinkButton>
        )}
        {more && (
          <LinkButton small href={link({ page: page + 1 })} rel="next">
            Next
          </LinkButton>
        )}
      </div>
    </div>
  );
}

/** The controls of the GET form whose id is `form`. */
export function SearchBox({
  form,
  name,
  label,
  value,
  button,
}: Record<"form" | "name" | "label" | "button", string> & { value?: string }) {
  return (
    <div class="search">
      <input
        form={form}
        type="search"
        name={name}
        value={value}
        aria-label={label}
        placeholder={label}
        maxlength={200}
      />
      <Button form={form}>{button}</Button>
    </div>
  );
}
