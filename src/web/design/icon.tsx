const ring = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z";

export const iconPaths = {
  signature: "M3 15c4-2 7-7 6-10-2-2-4 9-2 10 2 0 3-5 5-5 0 2 0 5 2 5s4-3 7-4M4 20h16",
  info: `${ring}M12 11v5M12 8v.01`,
  good: `${ring}M8.5 12.5l2.5 2.5 4.5-5.5`,
  warn: "M12 4 2.8 19.5h18.4L12 4ZM12 10v4M12 17v.01",
  danger: "M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3L8.3 3ZM12 8v5M12 16v.01",
  neutral: `${ring}M12 7v5l3 2`,
  sync: "M4 9h15l-4-4M20 15H5l4 4",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0V8ZM12 17v4",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14ZM16 16l5 5",
  next: "m9 5 7 7-7 7",
};

export type IconName = keyof typeof iconPaths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={iconPaths[name]} />
    </svg>
  );
}
