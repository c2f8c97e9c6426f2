// The OpenAPI document, from the schemas that check each request.
import { z } from "zod";
import type { JsonObject } from "../../base/json/object.ts";
import type { ApiRoute } from "./route.ts";
import { failure } from "./schemas.ts";

function jsonSchemaOf(schema: z.core.$ZodType, io: "input" | "output" = "input"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

const asJson = (schema: object): JsonObject => ({ "application/json": { schema } });

function operationOf({ method, path, summary, user, parameters, body, output }: ApiRoute): JsonObject {
  // A query holds only text, so its parameters are described as what they are read into.
  const named = Object.entries(parameters.shape).map(([name, schema]) => ({
    name,
    in: path.includes(`{${name}}`) ? "path" : "query",
    required: !z.safeParse(schema, undefined).success,
    schema: jsonSchemaOf(schema, "output"),
  }));
  const header = { name: "holdall-user", in: "header", required: user === "required", schema: { type: "string" } };
  const words = path.split("/").slice(3);
  return {
    operationId: [method.toLowerCase(), ...words].join("_").replace(/[{}]/g, "").replaceAll("-", "_"),
    summary,
    parameters: user ? [header, ...named] : named,
    requestBody: body && { required: !body.safeParse({}).success, content: asJson(jsonSchemaOf(body)) },
    responses: {
      [output ? 200 : 204]: { description: "Done.", content: output && asJson(jsonSchemaOf(output)) },
      default: { description: "An error, with one of Holdall's codes.", content: asJson(jsonSchemaOf(failure)) },
    },
  };
}

export function openApiDocument(routes: readonly ApiRoute[]): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  const token = {
    type: "apiKey",
    in: "header",
    name: "holdall-token",
    description: "If the server has HOLDALL_TOKEN.",
  };
  return {
    openapi: "3.1.0",
    info: { title: "Holdall", version: "1" },
    components: { securitySchemes: { token } },
    security: [{ token: [] }, {}],
    paths,
  };
}
