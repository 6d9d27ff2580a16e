// The real binary, serving a database of its own on a free port.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

import type { Page } from '@playwright/test';

const BINARY = resolve(process.env.ERRAND_BIN ?? join(import.meta.dirname, '../../../target/debug/errand'));
const LINK = /https?:\/\/\S+\/join#[0-9a-f]+/;

const SCOPES = [
  'definitions:read',
  'definitions:write',
  'runs:read',
  'runs:start',
  'catalogs:read',
  'catalogs:write',
  'settings:write',
  'access:admin',
];

export const PASSWORD = 'a sample password';
export const ADMIN = { name: 'Sample Admin', email: 'admin@example.com', password: PASSWORD };

/** Nothing of the developer's own workspace may reach a test's. */
function environment(dir: string) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('ERRAND_') || name === 'ERRAND_CONSOLE_DIR',
  );
  return {
    ...Object.fromEntries(inherited),
    ERRAND_DB: join(dir, 'errand.db'),
    ERRAND_AUTHOR: 'Sample Operator',
  };
}

function printedLink(server: ChildProcess): Promise<string> {
  return new Promise((found, failed) => {
    let printed = '';
    for (const stream of [server.stdout, server.stderr]) {
      stream?.on('data', (chunk) => {
        printed += chunk;
        const link = LINK.exec(printed)?.[0];
        if (link) found(link);
      });
    }
    server.on('error', failed);
    server.on('close', () => failed(new Error(`errand ended before it printed a link:\n${printed}`)));
  });
}

async function useLink(page: Page, link: string, person: object) {
  const { origin, hash } = new URL(link);
  const data = { token: hash.slice(1), ...person };
  const headers = { 'X-Requested-With': 'errand' };
  await page.request.post(`${origin}/api/v1/links/use`, { headers, data, failOnStatusCode: true });
}

export class Errand {
  readonly url: string;
  private key?: Promise<string>;

  private constructor(
    private readonly server: ChildProcess,
    /** A scratch folder, which holds the database. */
    readonly dir: string,
    /** The one-time link that makes the first admin. */
    readonly setupLink: string,
  ) {
    this.url = new URL(setupLink).origin;
  }

  static async start() {
    const dir = await mkdtemp(join(tmpdir(), 'errand-e2e-'));
    const server = spawn(BINARY, ['serve', '--listen', '127.0.0.1:0'], { env: environment(dir) });
    return new Errand(server, dir, await printedLink(server));
  }

  async stop() {
    if (this.server.kill('SIGKILL')) await once(this.server, 'exit');
    await rm(this.dir, { recursive: true, force: true });
  }

  /** Runs a command on the same database, and gives what it printed. */
  async cli(...args: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)(BINARY, args, { cwd: this.dir, env: environment(this.dir) });
    return stdout.trim();
  }

  /** Calls the API with a key that may do everything. Throws unless it answers 2xx. */
  async api(method: string, path: string, body?: unknown) {
    this.key ??= this.cli('keys', 'create', 'test-harness', ...SCOPES.flatMap((scope) => ['--scope', scope]));
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${await this.key}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return response.headers.get('content-type')?.startsWith('application/json') ? JSON.parse(text) : text;
  }

  /** Saves and publishes definitions. */
  async apply(yaml: string) {
    await this.api('POST', '/definitions/apply', { yaml });
  }

  async signInAsFirstAdmin(page: Page) {
    await useLink(page, this.setupLink, ADMIN);
  }

  /** Invites ROLE@example.com, and makes the page's browser theirs. */
  async signInAs(page: Page, role: 'editor' | 'viewer') {
    const printed = await this.cli('users', 'invite', `${role}@example.com`, '--role', role);
    const link = `${this.url}/join#${/#([0-9a-f]+)/.exec(printed)?.[1]}`;
    await useLink(page, link, { name: `Sample ${role}`, password: PASSWORD });
  }
}
