import { forModel, memorySpecs, recallSpec, type ToolSpec, textField } from "../../adapters/tools.ts";
import { describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { checkWhere, type DocumentMetadata } from "../../engine/documents/metadata.ts";
import type { Engine, Session } from "../../engine/index.ts";

/** Fixed by whoever starts the server. No tool's argument reaches past it. */
interface Reach {
  user: string;
  /** The session that `pin` and `recall` use when the model names none. */
  session: string | undefined;
  /** The shared scopes that the memory tools may search and write. */
  scopes?: readonly string[] | undefined;
  /** The first is the default. */
  collections: string[];
  /** Only documents with this metadata may be searched. */
  where?: DocumentMetadata | undefined;
}

const SESSION_FIELD = textField(
  "The id of one of this user's conversations. It is the part before # in a search result's id.",
);

/** The model's filter, within the server's. For a name that both give, only the values that both have are left. */
function narrowed(fixed: DocumentMetadata = {}, asked: unknown): DocumentMetadata {
  checkWhere("where", asked);
  const own = new Map(Object.entries(asked as DocumentMetadata));
  const shared = Object.entries(fixed).map(([name, values]) => {
    const wanted = new Set([own.get(name) ?? values].flat().map(String));
    return [name, [values].flat().filter((value) => wanted.has(String(value)))];
  });
  return Object.fromEntries([...own, ...shared]);
}

export function mcpTools(
  engine: Engine,
  { user, session: usual, scopes = [], collections, where: fixed }: Reach,
): ToolSpec[] {
  async function sessionNamed(id: unknown = usual): Promise<Session> {
    if (id === undefined)
      throw new HoldallError("INVALID_OPTIONS", "Give a session, since the server was started without --session.");
    if (id !== usual && !(await engine.sessions({ user })).some((session) => session.id === id))
      throw new HoldallError("NOT_FOUND", `There is no session ${describe(id)}.`);
    return engine.session({ user, id: id as string });
  }
  const memory = engine.memory({ user });
  const recall = recallSpec<Session>((question, session) => session.recall(question));

  return [
    ...memorySpecs({ own: memory, shared: scopes.map((scope) => engine.memory({ scope })), user }),
    {
      name: "holdall_pin",
      description:
        "Keeps a rule or value that the user stated, word for word, in every later request of a conversation. Without a session, in all of the user's conversations.",
      schema: {
        type: "object",
        properties: { text: textField("The exact text."), session: SESSION_FIELD },
        required: ["text"],
      },
      async run({ text, session = usual }) {
        if (session === undefined) return { id: (await memory.remember(text as string, { pinned: true })).id };
        return { id: (await (await sessionNamed(session)).pin(text as string)).id };
      },
    },
    {
      ...recall,
      schema: { ...recall.schema, properties: { ...recall.schema.properties, session: SESSION_FIELD } },
      async run({ session, ...question }) {
        // An id from a search names its session.
        const [, named, ref] = /^(.+)#(e\d+-[a-z]{3})(?:\.\d+)?$/s.exec(String(question.ref)) ?? [];
        return recall.run({ ...question, ref: ref ?? question.ref }, await sessionNamed(named ?? session));
      },
    },
    {
      name: "holdall_search_documents",
      description: "Searches documents. Each passage's id gives its path and its lines or page, for citing.",
      schema: {
        type: "object",
        properties: {
          query: textField("What to look for."),
          collection: { type: "string", enum: collections, default: collections[0] },
          where: {
            type: "object",
            description:
              'Only documents with this metadata, such as {"year": 2024}. Give it only if you know the names in use.',
            additionalProperties: true,
          },
        },
        required: ["query"],
      },
      async run({ query, collection: asked = collections[0], where = {} }) {
        const collection = collections.find((name) => name === asked);
        if (!collection) throw invalidOption("collection", asked, `one of ${collections.join(", ")}`);
        const options = { where: narrowed(fixed, where) };
        const found = await engine.documents({ collection }).search(query as string, options);
        // By `at`, a session knows later that the document has been rewritten.
        return forModel(found).map((passage, i) => ({ ...passage, at: found[i]?.at }));
      },
    },
  ];
}
