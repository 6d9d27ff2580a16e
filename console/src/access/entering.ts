// The ways into the console: a one-time link, a provider's answer, and where to go once signed in.
import { redirect, useNavigate } from '@tanstack/react-router';

import { api, hasStatus, type Schemas, unwrap } from '../api/client';
import { sessionChanged } from '../api/session';

export interface OpenedLink {
  token: string;
  /** Null when the link no longer works. */
  offer: Schemas['LinkOffer'] | null;
}

/** The demo opens where an agent is at work, unless that catalog was archived since. */
async function demoStart(): Promise<string> {
  const { items } = await unwrap(api.GET('/catalogs'));
  return items.some(({ name }) => name === 'reviews') ? '/catalogs/reviews' : '/';
}

/** Finds out what a link is for. The demo's link has no form, so it signs in at once. */
export async function openLink(token: string): Promise<OpenedLink> {
  const offer = await unwrap(api.POST('/links/inspect', { body: { token } })).catch((error: unknown) => {
    if (hasStatus(error, 404)) return null;
    throw error;
  });
  if (offer?.purpose !== 'demo') return { token, offer };
  await unwrap(api.POST('/links/use', { body: { token } }));
  sessionChanged();
  throw redirect({ href: await demoStart(), replace: true });
}

/** Hands what the provider put in the address to the server, and goes on if that signs in. */
export async function returnFromProvider(search: string): Promise<{ refusal: unknown }> {
  const given = Object.fromEntries(new URLSearchParams(search));
  const { state = '', code, iss, error, error_description } = given;
  const body = { state, code, iss, error, error_description };
  const onward = await unwrap(api.POST('/sign-on/finish', { body })).catch((refusal: unknown) => ({
    refusal,
  }));
  if ('refusal' in onward) return onward;
  sessionChanged();
  throw redirect({ href: onward.url, replace: true });
}

/** What to call once signed in. `next` comes from the address bar, so it must not lead to another site. */
export function useEnter(next = '/') {
  const navigate = useNavigate();
  return () => {
    sessionChanged();
    return navigate({ href: /^\/[a-z]/.test(next) ? next : '/', replace: true });
  };
}
