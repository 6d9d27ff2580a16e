// The typed client of the public API, and the one error that it throws.
import createClient from 'openapi-fetch';

import type { components, paths } from './schema';

export type Schemas = components['schemas'];

/** A fault in what was sent, and where it is. */
export type Problem = Schemas['Problem'];

export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status, or 0 when the server was not reached. */
    readonly status: number,
    readonly code: string,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }

  /** Reads the API's error shape. A proxy in between may have answered with anything else. */
  static from(status: number, body: unknown): ApiError {
    const error = (body as { error?: { code?: string; message?: string; problems?: Problem[] } } | null)
      ?.error;
    const message = error?.message ?? `The server answered with status ${status}.`;
    return new ApiError(message, status, error?.code ?? 'unavailable', error?.problems);
  }
}

export const API_ROOT = '/api/v1';

/** The server refuses a cookie without these, which a page of another site cannot send. */
export const API_HEADERS = { 'X-Requested-With': 'errand' };

type ApiPaths = {
  [Path in keyof paths as Path extends `${typeof API_ROOT}${infer Rest}` ? Rest : never]: paths[Path];
};

/** Takes paths without `/api/v1`. */
export const api = createClient<ApiPaths>({ baseUrl: API_ROOT, headers: API_HEADERS });

api.use({
  onError: ({ request }) =>
    request.signal.aborted
      ? undefined
      : new ApiError(
          'Errand cannot be reached. Check your connection, and that it is running.',
          0,
          'offline',
        ),
});

/** The answer of a call, or an `ApiError`: `unwrap(api.GET('/agents'))`. */
export async function unwrap<T>(
  call: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await call;
  if (!response.ok) throw ApiError.from(response.status, error);
  return data as T;
}

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

function keepDigits(key: string, value: unknown, context?: { source?: string }) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value) && key !== 'output';
  return isRounded && context?.source ? (rawJSON?.(context.source) ?? context.source) : value;
}

/**
 * `unwrap` for a call with `parseAs: 'text'`, in which a long number keeps its last digits when it is shown as JSON.
 * Someone who approves a tool's arguments must see those very ones. Its query needs `structuralSharing: false`.
 */
export async function exactly<T>(call: Parameters<typeof unwrap<string>>[0]): Promise<T> {
  return JSON.parse(await unwrap(call), keepDigits) as T;
}

/** For a thing that is asked for by its number, which a person may have mistyped. */
export const isMissing = (error: unknown) => hasStatus(error, 404) || hasStatus(error, 400);

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

/** A new value for `Idempotency-Key`. `crypto.randomUUID` is absent on plain HTTP. */
export function idempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/** An API address for a download link. Blank parameters are left out. */
export function apiUrl(
  path: string,
  query: Record<string, string | number | boolean | undefined> = {},
): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return `${API_ROOT}${path}${search && `?${search}`}`;
}

const LARGEST_PAGE = 1000;

/** Every item of a short, paged list. */
export async function allPages<T>(
  read: (page: { cursor?: string; limit: number }) => Promise<{ items: T[]; next_cursor?: string | null }>,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const answer = await read({ cursor, limit: LARGEST_PAGE });
    items.push(...answer.items);
    cursor = answer.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
