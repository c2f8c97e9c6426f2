export type { Progress } from "../base/progress.ts";
export type { Embedder } from "../core/search/embedder.ts";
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
