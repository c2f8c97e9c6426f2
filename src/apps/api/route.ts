// How a route is declared: its address, its schemas, and the one call of the library that it makes.
import { z } from "zod";
import { HoldallError } from "../../base/errors.ts";
import type { Engine } from "../../engine/index.ts";
import type { Caller } from "../proxy/caller.ts";
import type { EditorSettings } from "../proxy/options.ts";

export interface Context {
  settings: EditorSettings;
  engine: Engine | undefined;
  caller: Caller;
  signal: AbortSignal;
}

export type ApiRoute = ReturnType<ReturnType<typeof routesOn>>;

type Values<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
type Address = `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} ${string}`;

/** Declares routes that work on one thing, which `open` finds by the parameters in `place`. */
export function routesOn<Place extends z.ZodRawShape, Target>(
  { prefix, place, user }: { prefix: string; place: Place; user?: "required" | "optional" },
  open: (context: Context, place: Values<Place>) => Target,
) {
  /** `input` is the body, or for GET and DELETE further parameters. */
  return <Input extends z.ZodRawShape>(
    address: Address,
    summary: string,
    { input, output }: { input?: Input; output?: z.ZodType },
    call: (target: Target, input: Values<Input>, context: Context) => unknown,
  ) => {
    const [method = "", rest = ""] = address.split(" ");
    const hasBody = method !== "GET" && method !== "DELETE";
    return {
      method,
      /** With its parameters in braces. */
      path: `/holdall/v1${prefix}${rest === "/" ? "" : rest}`,
      summary,
      /** Whether it reads the `holdall-user` header. */
      user,
      /** Those of the path and of the query. */
      parameters: z.strictObject<z.ZodRawShape>({ ...place, ...(!hasBody && input) }),
      body: hasBody ? z.strictObject<z.ZodRawShape>(input ?? {}) : undefined,
      /** Undefined if it returns nothing. */
      output,
      run(context: Context, parameters: Record<string, unknown>, body: unknown) {
        const own = body ?? Object.fromEntries(Object.entries(parameters).filter(([name]) => !(name in place)));
        return call(open(context, parameters as Values<Place>), own as Values<Input>, context);
      },
    };
  };
}

export function engineOf({ engine }: Context): Engine {
  if (engine) return engine;
  throw new HoldallError("NOT_FOUND", "This route needs a store. Start the server with --store and --users.");
}

export function userOf({ caller }: Context): string {
  if (caller.user) return caller.user;
  throw new HoldallError("INVALID_OPTIONS", "This route needs the holdall-user header.");
}

export const paging = {
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z
    .string()
    .regex(/^\d{1,15}(\.[\w-]+)?$/)
    .optional()
    .describe("The `next` of the page before."),
};

export const pageOf = (item: z.ZodType): z.ZodType => z.object({ items: z.array(item), next: z.string().optional() });

/** A page of a list that the library gives whole. */
export function paged<Item>(
  all: Item[],
  { limit, cursor = "0" }: Values<typeof paging>,
): { items: Item[]; next?: string } {
  const start = Number.parseInt(cursor, 10);
  return { items: all.slice(start, start + limit), ...(start + limit < all.length && { next: String(start + limit) }) };
}
