// What the adapters of the three frameworks do with a model call.
import { HoldallError } from "../base/errors.ts";
import { dig, type JsonObject, objectsIn, stringOr } from "../base/json/object.ts";
import type { Format } from "../core/formats/index.ts";
import { findTools } from "../core/tools/find-tools.ts";
import { FINDER_NAME } from "../core/tools/finder.ts";
import { type KeepReply, replyKeeper } from "./keep-reply.ts";
import { type AdapterOptions, newHolder, packFor } from "./packer.ts";

/** Answers a call to the finder from all of a request's tools, which the application gave to its framework. */
export type Search = (input: unknown) => Promise<string>;

export interface PackedCall<R = JsonObject> {
  request: R;
  /** With a session. */
  keep: KeepReply | undefined;
  /** If the request leaves tools out. */
  search: Search | undefined;
}

export const isFinder = (tool: unknown): boolean => dig(tool, "name") === FINDER_NAME;

/** Takes options that have been checked. */
export function frameworkPacker(format: Format, options: AdapterOptions) {
  const { session } = options;
  const holder = newHolder();
  return async <R extends JsonObject>(whole: R, agent?: string): Promise<PackedCall<R>> => {
    // `holdallTools` always has the finder. It is sent only where packing puts it back.
    const tools = objectsIn(whole.tools);
    const hasFinder = tools.some(isFinder);
    const given = hasFinder ? { ...whole, tools: tools.filter((tool) => !isFinder(tool)) } : whole;
    const { request, mark } = await packFor(given, format, options, { agent, holder });
    const needsFinder = objectsIn(request.tools).some(isFinder);
    if (needsFinder && !hasFinder)
      throw new HoldallError(
        "INVALID_OPTIONS",
        `The tools option needs ${FINDER_NAME}. Add holdallTools() to the agent's tools.`,
      );
    const search: Search = async (input) => {
      const question = { format, query: stringOr(dig(input, "query")) };
      return (session ? await session.findTools(whole, question) : findTools(whole, question)).text;
    };
    return { request, keep: replyKeeper(session, mark), search: needsFinder ? search : undefined };
  };
}
