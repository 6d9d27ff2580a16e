// What stands in for content: loading, failed, empty, and nothing matched.
import { Alert, Button, Group, List, Paper, Skeleton, Stack, Text, ThemeIcon, Title } from '@mantine/core';
import { IconAlertCircle, IconAlertTriangle, IconSearch, type TablerIcon } from '@tabler/icons-react';
import type { ReactNode } from 'react';

import { ApiError, type Problem } from '../api/client';
import { errorMessage } from './format';

export function Loading({ rows = 5 }: { rows?: number }) {
  return (
    <Stack gap="sm" p="md" role="status" aria-label="Loading">
      {Array.from({ length: rows }, (_, row) => (
        <Skeleton key={row} height={24} opacity={0.6 - (0.5 * row) / rows} />
      ))}
    </Stack>
  );
}

interface EmptyStateProps {
  icon: TablerIcon;
  title: string;
  /** What would be here, and how it gets here. */
  children?: ReactNode;
  action?: ReactNode;
  color?: string;
}

export function EmptyState({ icon: Icon, title, children, action, color }: EmptyStateProps) {
  return (
    <Paper withBorder px="md" py={56}>
      <Stack align="center" gap={6} maw={440} mx="auto" ta="center">
        <ThemeIcon variant="light" color={color} size={40} radius="md" mb={8}>
          <Icon size={20} stroke={1.75} aria-hidden />
        </ThemeIcon>
        <Title order={2}>{title}</Title>
        {children && <Text c="dimmed">{children}</Text>}
        {action && (
          <Group gap={8} mt="sm" justify="center">
            {action}
          </Group>
        )}
      </Stack>
    </Paper>
  );
}

/** `what` is a plural, such as "agents". */
export function NoMatch({ what, onClear }: { what: string; onClear?: () => void }) {
  const clear = onClear && (
    <Button variant="default" onClick={onClear}>
      Clear filters
    </Button>
  );
  return (
    <EmptyState icon={IconSearch} color="gray" title={`No ${what} match`} action={clear}>
      Try other words, or fewer filters.
    </EmptyState>
  );
}

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => unknown }) {
  const retry = onRetry && (
    <Button variant="default" onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <EmptyState icon={IconAlertTriangle} color="red" title="This could not be loaded" action={retry}>
        {errorMessage(error)}
      </EmptyState>
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: unknown; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** A query's data, or its loading or error state. Data stays up when only a refresh fails. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
}

export function ProblemList({ problems }: { problems: Problem[] }) {
  return (
    <List size="sm" spacing={2}>
      {problems.map(({ path, message, line }, index) => (
        <List.Item key={index}>
          {path.length > 0 && <b>{path.join(' › ')}: </b>}
          {message}
          {line != null && ` (line ${line})`}
        </List.Item>
      ))}
    </List>
  );
}

/** Why an action failed, beside its form. Nothing while there is no error. */
export function ErrorAlert({ error, title }: { error: unknown; title?: string }) {
  if (!error) return null;
  const problems = error instanceof ApiError ? error.problems : [];
  return (
    <Alert color="red" title={title} icon={<IconAlertCircle size={16} />}>
      {problems.length > 0 ? <ProblemList problems={problems} /> : errorMessage(error)}
    </Alert>
  );
}
