/** How far long work has come. Every `onProgress` gets this. */
export interface Progress {
  /** The union is open. */
  task: "loading" | "reading" | "indexing" | "embedding" | "training" | "calibrating" | (string & {});
  done: number;
  total: number;
}
