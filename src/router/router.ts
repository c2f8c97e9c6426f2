import { notify } from "../base/observers.ts";
import { checkOptionNames } from "../base/option-checks.ts";
import { createPace } from "../base/progress.ts";
import { readReply } from "../core/search/replies.ts";
import { calibrate, type Trial } from "./calibrate.ts";
import { checkedCurrent, checkedExamples, checkedIntents, checkMessage, checkOptions, checkShare } from "./checks.ts";
import { type Classifier, trainClassifier } from "./classifier.ts";
import { decide, decideAfter, defaultSettings, type Settings } from "./decide.ts";
import { heedingProhibitions } from "./forbidding.ts";
import { createReader } from "./read.ts";
import { readSaved, writeSaved } from "./saved.ts";
import type { LoadRouterOptions, Router, RouterOptions } from "./types.ts";

function routerOf(model: Classifier, initial: Settings, options: LoadRouterOptions): Router {
  const { embedder, threshold = initial.threshold, margin = initial.margin, onDecision, onProgress } = options;
  const read = heedingProhibitions(model, createReader(model, embedder));
  let settings: Settings = { threshold, margin };
  return {
    intents: Object.freeze([...model.intents]),

    async route(text, given) {
      checkMessage("The text to route", text);
      const current = checkedCurrent(given, model.intents);
      const scoring = await read(text);
      const decision =
        current !== undefined && text.trim()
          ? decideAfter(current, readReply(text, model.vocabulary.languages), scoring, settings)
          : decide(scoring, settings);
      onDecision?.({ text, ...decision, ranking: scoring.ranking, ...settings });
      return decision.route;
    },

    async calibrate(examples, wanted = {}) {
      checkOptionNames(wanted, ["falseRouteRate"]);
      checkShare("falseRouteRate", wanted.falseRouteRate);
      const checked = checkedExamples(examples, model.intents);
      const pace = createPace();
      const trials: Trial[] = [];
      for (const { text, intent } of checked) {
        trials.push({ scoring: await read(text), intent });
        notify("onProgress", onProgress, { task: "calibrating", done: trials.length, total: checked.length });
        await pace();
      }
      const calibration = calibrate(trials, model, wanted.falseRouteRate);
      settings = { threshold: calibration.threshold, margin: calibration.margin };
      return calibration;
    },

    save: () => writeSaved({ model, settings }),
  };
}

/** Learns intents from examples. The same examples always give the same router. */
export async function createRouter(options: RouterOptions): Promise<Router> {
  checkOptions(options, ["intents"]);
  const model = await trainClassifier(checkedIntents(options.intents), options);
  return routerOf(model, defaultSettings(model), options);
}

/** The router that `save` described, without learning or embedding its examples again. */
export async function loadRouter(saved: unknown, options: LoadRouterOptions = {}): Promise<Router> {
  checkOptions(options);
  const { model, settings } = readSaved(saved, options.embedder);
  return routerOf(model, settings, options);
}
