/** The proxy's own answer to a request that it does not forward. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(`Holdall: ${message}`);
    this.status = status;
  }
}

export const busy = (): Refusal => new Refusal(503, "the proxy has no room for this request now. Try again shortly.");

export const tooLarge = (limit: number): Refusal =>
  new Refusal(413, `the body is larger than ${limit} bytes. Raise --max-body, or send less.`);
