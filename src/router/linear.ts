// One linear classifier an intent, against all the others: a support vector machine with squared hinge loss, solved by
// dual coordinate descent. Unlike a softmax, its scores need not add up to 1, so all can be low for a stray text.

export interface Vector {
  positions: Int32Array;
  values: Float32Array;
}

export interface Example {
  vector: Vector;
  intent: number;
}

/** Weights are whole thousandths, so a saved model scores exactly as the trained one did. */
export interface Linear {
  /** For each position, pairs of an intent and its weight, end to end. */
  rows: number[][];
  biases: number[];
}

interface Constraint extends Example {
  curvature: number;
  multiplier: number;
}

const SCALE = 1000;
const SMALLEST_WEIGHT = 8;
/** How much an example may miss its target, for the sake of smaller weights. */
const SLACK = 0.25;
const BIAS_FEATURE = 0.3;
/** An example further than this on the safe side of its target is set aside until the next full pass. */
const SAFE_DISTANCE = 0.04;
const FULL_PASSES = 2;
const SHORT_PASSES = 5;

function weigh(weights: Float32Array, { positions, values }: Vector): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += (weights[positions[i] as number] as number) * (values[i] as number);
  return sum;
}

function move(weights: Float32Array, { positions, values }: Vector, step: number): void {
  for (let i = 0; i < values.length; i++) {
    const position = positions[i] as number;
    weights[position] = (weights[position] as number) + step * (values[i] as number);
  }
}

/** Aims for 1 or more on the intent's own examples, and for 0 or less on the rest. */
function solve(constraints: Constraint[], intent: number, size: number): { weights: Float32Array; bias: number } {
  const weights = new Float32Array(size);
  let bias = 0;
  const improve = (constraint: Constraint): boolean => {
    const { vector, multiplier, curvature } = constraint;
    const isOwn = constraint.intent === intent;
    const score = weigh(weights, vector) + bias;
    const gradient = (isOwn ? score - 1 : -score) + SLACK * multiplier;
    constraint.multiplier = Math.max(0, multiplier - gradient / curvature);
    const step = (constraint.multiplier - multiplier) * (isOwn ? 1 : -1);
    if (step !== 0) move(weights, vector, step);
    bias += step * BIAS_FEATURE ** 2;
    return isOwn || constraint.multiplier > 0 || gradient < SAFE_DISTANCE;
  };
  for (const constraint of constraints) constraint.multiplier = 0;
  for (const constraint of constraints) if (constraint.intent === intent) improve(constraint);
  for (let pass = 0; pass < FULL_PASSES; pass++) {
    let near = constraints;
    for (let short = 0; short <= SHORT_PASSES; short++) near = near.filter(improve);
  }
  return { weights, bias };
}

/** The examples must come with their intents mixed: descent is slow on sorted ones. */
export async function trainLinear(
  examples: Example[],
  { intents, size }: { intents: number; size: number },
  afterIntent: () => Promise<void> | undefined,
): Promise<Linear> {
  const constraints = examples.map(({ vector, intent }) => {
    const squares = vector.values.reduce((sum, value) => sum + value * value, 0);
    return { vector, intent, curvature: squares + BIAS_FEATURE ** 2 + SLACK, multiplier: 0 };
  });
  const linear: Linear = { rows: Array.from({ length: size }, () => []), biases: [] };
  for (let intent = 0; intent < intents; intent++) {
    const { weights, bias } = solve(constraints, intent, size);
    for (let position = 0; position < size; position++) {
      const weight = Math.round((weights[position] as number) * SCALE);
      if (Math.abs(weight) >= SMALLEST_WEIGHT) linear.rows[position]?.push(intent, weight | 0);
    }
    // Text that is like no example must not score above 0.
    linear.biases.push(Math.min(0, Math.round(bias * SCALE)) | 0);
    await afterIntent();
  }
  return linear;
}

/** A score for each intent: about 1 for text like its examples, and about 0 or less for other text. */
export function linearScores({ rows, biases }: Linear, { positions, values }: Vector): number[] {
  const sums = Float64Array.from(biases);
  for (let i = 0; i < values.length; i++) {
    const row = rows[positions[i] as number] as number[];
    const value = values[i] as number;
    for (let at = 0; at < row.length; at += 2) {
      const intent = row[at] as number;
      sums[intent] = (sums[intent] as number) + value * (row[at + 1] as number);
    }
  }
  return biases.map((_, intent) => (sums[intent] as number) / SCALE);
}
