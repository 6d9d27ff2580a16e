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
  'people:read',
  'people:write',
  'inbox:read',
  'inbox:write',
  'system:read',
  'settings:write',
  'access:admin',
];

export const PASSWORD = 'a sample password';
export const ADMIN = { name: 'Sample Admin', email: 'admin@example.com', password: PASSWORD };

/** Nothing of the developer's own workspace may reach a test's. */
function environment(dir: string) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('ERRAND_') || ['ERRAND_CONSOLE_DIR', 'ERRAND_CACHE'].includes(name),
  );
  return {
    ...Object.fromEntries(inherited),
    ERRAND_DB: join(dir, 'errand.db'),
    ERRAND_AUTHOR: 'Sample Operator',
  };
}

const scratchFolder = () => mkdtemp(join(tmpdir(), 'errand-e2e-'));

async function run(dir: string, args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(BINARY, args, { cwd: dir, env: environment(dir) });
  return stdout.trim();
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
    /** The one-time link that makes the first admin, or signs in to the demo. */
    readonly setupLink: string,
  ) {
    this.url = new URL(setupLink).origin;
  }

  private static async launch(command: 'serve' | 'demo', dir: string) {
    const server = spawn(BINARY, [command, '--listen', '127.0.0.1:0'], { env: environment(dir) });
    return new Errand(server, dir, await printedLink(server));
  }

  static async start() {
    return Errand.launch('serve', await scratchFolder());
  }

  /** The sample shop, with `auto` set to a model. */
  static async startDemo(model: string) {
    const dir = await scratchFolder();
    await run(dir, ['settings', 'set', 'auto', model]);
    return Errand.launch('demo', dir);
  }

  /** Ends this demo as Ctrl-C does, and starts another on its database. */
  async restartDemo() {
    await this.end('SIGINT');
    const again = await Errand.launch('demo', this.dir);
    again.key = this.key;
    return again;
  }

  private async end(signal: NodeJS.Signals) {
    if (this.server.kill(signal)) await once(this.server, 'exit');
  }

  async stop() {
    await this.end('SIGKILL');
    await rm(this.dir, { recursive: true, force: true });
  }

  /** Runs a command on the same database, and gives what it printed. */
  cli(...args: string[]): Promise<string> {
    return run(this.dir, args);
  }

  /** Calls the API with a key that may do everything. Throws unless it answers 2xx. */
  api(method: string, path: string, body?: unknown) {
    return this.call(method, `/api/v1${path}`, body);
  }

  /** The same for a path from the root, as Braze's are. */
  async call(method: string, path: string, body?: unknown) {
    this.key ??= this.cli('keys', 'create', 'test-harness', ...SCOPES.flatMap((scope) => ['--scope', scope]));
    const response = await fetch(`${this.url}${path}`, {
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
  async signInAs(page: Page, role: 'editor' | 'viewer' | 'support') {
    const printed = await this.cli('users', 'invite', `${role}@example.com`, '--role', role);
    const link = `${this.url}/join#${/#([0-9a-f]+)/.exec(printed)?.[1]}`;
    // A request that the open page made just as its session ended would be refused.
    await page.goto('about:blank');
    await useLink(page, link, { name: `Sample ${role}`, password: PASSWORD });
  }
}
