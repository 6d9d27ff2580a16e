// Elements, made without ever parsing text as HTML.

type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function button(attributes: Record<string, string>, content: Child, act: () => void) {
  const made = element('button', { type: 'button', ...attributes }, content);
  made.addEventListener('click', act);
  return made;
}

/** Leaves a live region, and a reader's selection, alone when nothing has changed. */
export function setText(node: Node, text: string) {
  if (node.textContent !== text) node.textContent = text;
}

const ICONS = {
  chat: 'M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM8 9h8M8 12.5h5',
  close: 'M6 6l12 12M18 6L6 18',
  send: 'M12 19V5M6 11l6-6 6 6',
};

export function icon(name: keyof typeof ICONS) {
  const space = 'http://www.w3.org/2000/svg';
  const [svg, path] = [document.createElementNS(space, 'svg'), document.createElementNS(space, 'path')];
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.setAttribute('aria-hidden', 'true');
  path.setAttribute('d', ICONS[name]);
  svg.append(path);
  return svg;
}

/** Web addresses become links that show exactly where they lead. */
export function withLinks(text: string): Child[] {
  const parts = text.split(/(https?:\/\/[^\s<>"\p{Cf}]*[^\s<>"'.,;:!?*)\]\p{Cf}])/u);
  const link = (href: string) => element('a', { href, target: '_blank', rel: 'noopener noreferrer' }, href);
  return parts.map((part, place) => (place % 2 ? link(part) : part));
}

/** Black or white, whichever reads better on `#rrggbb`, by WCAG's relative luminance. */
export function inkOn(color: string) {
  const luminance = [0.2126, 0.7152, 0.0722].reduce((sum, weight, place) => {
    const value = parseInt(color.slice(1 + 2 * place, 3 + 2 * place), 16) / 255;
    return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  }, 0);
  return luminance > 0.179 ? '#000' : '#fff';
}
