// How numbers, money, sizes and times are written, everywhere. What is unknown is a dash.

type Maybe<T> = T | null | undefined;

const LOCALE = 'en-US';
const NONE = '–';

const plain = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat(LOCALE, { notation: 'compact', maximumFractionDigits: 1 });
const percent = new Intl.NumberFormat(LOCALE, { style: 'percent', maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat(LOCALE, { style: 'currency', currency: 'USD' });
const cents = new Intl.NumberFormat(LOCALE, {
  style: 'currency',
  currency: 'USD',
  maximumSignificantDigits: 2,
});
const day = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium' });
const moment = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeStyle: 'medium' });

export const formatNumber = (value: Maybe<number>) => (value == null ? NONE : plain.format(value));

/** 250K */
export const formatCompact = (value: Maybe<number>) => (value == null ? NONE : compact.format(value));

/** Of a share from 0 to 1. */
export const formatPercent = (share: Maybe<number>) =>
  share == null || !Number.isFinite(share) ? NONE : percent.format(share);

/** Dollars. A run often costs less than a cent, which must not look free. */
export function formatMoney(amount: Maybe<number>): string {
  if (amount == null) return NONE;
  return (amount !== 0 && Math.abs(amount) < 0.01 ? cents : dollars).format(amount);
}

export function formatDuration(ms: Maybe<number>): string {
  if (ms == null) return NONE;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return seconds % 60 ? `${minutes} min ${seconds % 60} s` : `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
}

/** A KB is 1,000 bytes, as in the limits. */
export function formatBytes(bytes: Maybe<number>): string {
  if (bytes == null) return NONE;
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  const value = bytes / 1000 ** power;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

export const formatDate = (time: Maybe<string | number>) =>
  time == null ? NONE : day.format(new Date(time));

export const formatDateTime = (time: Maybe<string | number>) =>
  time == null ? NONE : moment.format(new Date(time));

/** "5 min ago" or "in 2 days", and the date from a month on. */
export function formatRelative(time: string | number, now = Date.now()): string {
  const ahead = new Date(time).getTime() - now;
  const minutes = Math.round(Math.abs(ahead) / 60_000);
  const hours = Math.round(minutes / 60);
  const days = Math.round(hours / 24);
  if (minutes < 1) return 'just now';
  if (days > 30) return formatDate(time);
  const span = minutes < 60 ? `${minutes} min` : hours < 24 ? `${hours} h` : plural(days, 'day');
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** "1 row", "1,200 rows" */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** `rate_limited` as "Rate limited". */
export function sentence(word: string): string {
  return capitalize(word.replaceAll('_', ' '));
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A message that opens with a name, such as an email address or `agent/triage`, keeps its spelling. */
export function errorMessage(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^\S*[@/_.]\w/.test(message) ? message : capitalize(message);
}

/** A user's value on one line: text as it is, anything else as JSON. */
export function formatValue(value: unknown): string {
  if (value == null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}
