export type { Llm } from "../llm/llm.ts";
export type { ChatMemory, Pin } from "../log/records.ts";
export type { PrepareOptions } from "../session/prepare/options.ts";
export type { SessionReport } from "../session/prepare/report.ts";
export type { Session } from "../session/session.ts";
export type { SessionInfo } from "./list-sessions.ts";
export { type Engine, openEngine, type SessionOptions } from "./open-engine.ts";
export type { EngineOptions } from "./options.ts";
