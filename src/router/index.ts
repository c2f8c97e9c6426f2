export type { Embedder } from "../llm/embedder.ts";
export type { Progress } from "../progress.ts";
export { createRouter, loadRouter } from "./router.ts";
export type {
  CalibrateOptions,
  Calibration,
  Candidate,
  LabelledExample,
  LoadRouterOptions,
  Route,
  RouteDecision,
  Router,
  RouterOptions,
  SavedRouter,
} from "./types.ts";
