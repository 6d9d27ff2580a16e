// Mantine's parts as links, with the router's typed `to`, `params` and `search`.
import { Anchor, type AnchorProps, Button, type ButtonProps, Menu, type MenuItemProps } from '@mantine/core';
import { createLink } from '@tanstack/react-router';
import type { ComponentProps } from 'react';

type AsLink<Props> = Props & Omit<ComponentProps<'a'>, keyof Props>;

export const TextLink = createLink((props: AsLink<AnchorProps>) => <Anchor {...props} />);

export const ButtonLink = createLink((props: AsLink<ButtonProps>) => <Button component="a" {...props} />);

export const MenuLink = createLink((props: AsLink<MenuItemProps>) => <Menu.Item component="a" {...props} />);

/** The name in a `DataTable` row. A click anywhere in the row follows it. */
export const RowLink = createLink((props: AsLink<AnchorProps>) => (
  <Anchor c="var(--mantine-color-text)" fw={500} underline="never" data-row-link {...props} />
));
