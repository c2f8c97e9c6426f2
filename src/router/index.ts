export type { Embedder } from "../llm/embedder.ts";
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
  RouterProgress,
  SavedRouter,
} from "./types.ts";
