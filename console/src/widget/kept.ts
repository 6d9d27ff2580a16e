// A value that outlives the page, where the browser allows that.

export class Kept<T> {
  /** Stands in where storage is blocked or full. */
  private spare?: T;

  constructor(
    private readonly storage: 'localStorage' | 'sessionStorage',
    private readonly key: string,
  ) {}

  get(): T | undefined {
    try {
      return JSON.parse(window[this.storage].getItem(this.key) ?? 'null') ?? this.spare;
    } catch {
      return this.spare;
    }
  }

  set(value: T | undefined) {
    this.spare = undefined;
    try {
      if (value === undefined) window[this.storage].removeItem(this.key);
      else window[this.storage].setItem(this.key, JSON.stringify(value));
    } catch {
      this.spare = value;
    }
  }
}
