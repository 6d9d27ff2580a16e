// The layout of every page: its header, its toolbar and its sections.
import { Box, Group, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Link, type LinkProps } from '@tanstack/react-router';
import type { ReactNode } from 'react';

import classes from './Page.module.css';

interface PageProps {
  /** The heading, and the browser tab's title. */
  title: string;
  /** How much waits here, for the browser tab. */
  count?: number;
  description?: ReactNode;
  /** The list that this page belongs to. */
  parent?: { label: string } & Pick<LinkProps, 'to' | 'params' | 'search'>;
  badges?: ReactNode;
  actions?: ReactNode;
  /** `narrow` for forms, `wide` for tables, `full` for all the room there is. */
  width?: 'narrow' | 'wide' | 'full';
  /** Makes the page a column as high as the window, for content that scrolls by itself. */
  fill?: boolean;
  children?: ReactNode;
}

export function Page({
  title,
  count,
  description,
  parent,
  badges,
  actions,
  width = 'wide',
  fill,
  children,
}: PageProps) {
  useDocumentTitle(`${count ? `(${count}) ` : ''}${title} · Errand`);
  return (
    <div className={classes.page} data-width={width} data-fill={fill || undefined}>
      <div className={classes.header}>
        <div className={classes.heading}>
          <Group gap={8} mih={32}>
            {parent && (
              <>
                <Link
                  to={parent.to}
                  params={parent.params}
                  search={parent.search}
                  activeOptions={{ exact: true }}
                  className={classes.parent}
                >
                  {parent.label}
                </Link>
                <span className={classes.slash} aria-hidden />
              </>
            )}
            <Title order={1} className={classes.title}>
              {title}
            </Title>
            {badges}
          </Group>
          {description && (
            <Text component="div" c="dimmed" maw={720}>
              {description}
            </Text>
          )}
        </div>
        {actions && <Group gap={8}>{actions}</Group>}
      </div>
      {children}
    </div>
  );
}

/** The row of search and filters above a list. */
export function Toolbar({ children, end }: { children: ReactNode; end?: ReactNode }) {
  return (
    <Group gap={8}>
      {children}
      {end && (
        <Group gap={8} ml="auto">
          {end}
        </Group>
      )}
    </Group>
  );
}

/** A titled part of a page, with no card around it. */
export function Part({ title, end, children }: { title: string; end?: ReactNode; children: ReactNode }) {
  return (
    <Stack component="section" gap={8} mt={8}>
      <Group justify="space-between" gap={8}>
        <Title order={2}>{title}</Title>
        {end}
      </Group>
      {children}
    </Stack>
  );
}

interface SectionProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

/** A titled card. */
export function Section({ title, description, actions, children }: SectionProps) {
  return (
    <Paper component="section" aria-label={title} withBorder p="md" miw={0}>
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start" gap={8}>
          <Box flex="1 1 160px">
            <Title order={2}>{title}</Title>
            {description && (
              <Text size="xs" c="dimmed" mt={2}>
                {description}
              </Text>
            )}
          </Box>
          {actions && <Group gap={8}>{actions}</Group>}
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}

/** A figure under its label. */
export function Stat({ label, value, hint }: { label: string; value: ReactNode; hint?: ReactNode }) {
  return (
    <Paper withBorder px="md" py="sm" role="group" aria-label={label}>
      <Text size="xs" c="dimmed" fw={500}>
        {label}
      </Text>
      <div className={classes.figure}>{value}</div>
      {hint && (
        <Text component="div" size="xs" c="dimmed">
          {hint}
        </Text>
      )}
    </Paper>
  );
}
