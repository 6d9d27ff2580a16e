import { Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';

import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { definitionBodies, type Reference, type Route } from './document';
import classes from './reference.module.css';
import { Method } from './RouteView';

function Entry({ topic, children }: { topic?: string; children: ReactNode }) {
  const [{ q }] = useSearchParams();
  return (
    <Link
      to="/reference"
      search={{ q, topic }}
      activeOptions={{ explicitUndefined: true }}
      className={classes.entry}
    >
      {children}
    </Link>
  );
}

function Chapter({ title, children }: { title: string; children: ReactNode[] }) {
  if (children.length === 0) return null;
  return (
    <div role="group" aria-label={title}>
      <div className={classes.chapter}>{title}</div>
      {children}
    </div>
  );
}

const wordsOf = ({ method, path, summary, tags, security, parameters = [] }: Route) => [
  method,
  path,
  summary,
  ...tags,
  ...security.flatMap(({ key }) => key),
  ...parameters.map(({ name }) => name),
];

/** Someone who follows a link to a route sees where it is in the list. */
function showCurrent(list: HTMLElement | null) {
  const current = list?.querySelector<HTMLElement>('[aria-current]');
  if (list && current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

export function Contents({ reference }: { reference: Reference }) {
  const [{ q }] = useSearchParams();
  const sections = reference.sections.map(({ name, routes }) => ({
    name,
    routes: routes.filter((route) => matches(q, ...wordsOf(route))),
  }));
  const bodies = definitionBodies(reference).filter((name) => matches(q, name));
  return (
    <nav aria-label="Routes" className={classes.contents}>
      <SearchBox label="Search routes" w={300} />
      <div ref={showCurrent} className={classes.entries}>
        {!q && <Entry>Overview</Entry>}
        {sections.map(({ name, routes }) => (
          <Chapter key={name} title={name}>
            {routes.map(({ operationId, method, summary }) => (
              <Entry key={operationId} topic={operationId}>
                <Method method={method} /> {summary}
              </Entry>
            ))}
          </Chapter>
        ))}
        <Chapter title="Bodies of definitions">
          {bodies.map((name) => (
            <Entry key={name} topic={name}>
              {name}
            </Entry>
          ))}
        </Chapter>
        {bodies.length === 0 && sections.every(({ routes }) => routes.length === 0) && (
          <Text c="dimmed" p={8}>
            No routes match. Try a word of a path, a parameter or a scope.
          </Text>
        )}
      </div>
    </nav>
  );
}
