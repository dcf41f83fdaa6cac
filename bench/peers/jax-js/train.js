// Training in jax-js on WebAssembly, with the whole step jitted.

import {
  blockUntilReady,
  defaultDevice,
  init,
  jit,
  numpy as np,
  tree,
  valueAndGrad,
} from "/jax/index.js";
import { dropoutMasks, upload } from "./batch.js";
import { initialise, loss } from "./model.js";

// The browser optimises JavaScript and WebAssembly only once they have run for a while.
const WARM_UP_SECONDS = 2;

/** Clips by the global norm and applies Adam. `rate` carries both bias corrections. */
function update({ weights, means, squares }, gradients, rate, training) {
  const { adam_beta1: beta1, adam_beta2: beta2, adam_epsilon: epsilon, clip } = training;
  const sums = tree.leaves(gradients).map((gradient) => np.square(gradient.ref).sum());
  const scale = np.minimum(1, np.divide(clip, np.sqrt(sums.reduce((a, b) => a.add(b)))));
  const clipped = tree.map((gradient) => gradient.mul(scale.ref), gradients);
  means = tree.map((mean, g) => mean.mul(beta1).add(g.ref.mul(1 - beta1)), means, clipped);
  squares = tree.map((old, g) => old.mul(beta2).add(np.square(g).mul(1 - beta2)), squares, clipped);
  const descend = (weight, mean, square) =>
    weight.sub(mean.ref.mul(rate.ref).div(np.sqrt(square.ref).add(epsilon)));
  weights = tree.map(descend, weights, means, squares);
  scale.dispose();
  rate.dispose();
  return { weights, means, squares };
}

/** Compiles each batch's shape, untimed, and returns a function that times whole passes. */
export async function prepare(job) {
  const { model, training } = job;
  await init("wasm");
  defaultDevice("wasm");
  const weights = initialise(model, job.vocabulary);
  const zeros = () =>
    tree.map((w) => np.array(new Float32Array(w.size), { shape: w.shape }), weights);
  let state = { weights, means: zeros(), squares: zeros() };
  const step = jit((state, batch, masks, rate) => {
    const objective = (weights, batch, masks) => loss(weights, batch, masks, job);
    const [value, gradients] = valueAndGrad(objective)(tree.ref(state.weights), batch, masks);
    return [value, update(state, gradients, rate, training)];
  });
  const batches = job.batches.map((batch) => upload(batch, model.width));
  const tokens = job.batches.reduce((sum, batch) => sum + batch.labels.length, 0);

  let steps = 0;
  async function onePass() {
    let value;
    for (const batch of batches) {
      steps += 1;
      const correction =
        Math.sqrt(1 - training.adam_beta2 ** steps) / (1 - training.adam_beta1 ** steps);
      const rate = training.learning_rate * Math.min(1, steps / training.warmup) * correction;
      [value, state] = step(
        state,
        tree.ref(batch),
        dropoutMasks(batch, model),
        np.array(Float32Array.of(rate), { shape: [] }),
      );
      // Reading one output submits the whole step. Waiting on each would take several times longer.
      value = await value.jsAsync();
    }
    await blockUntilReady(state);
    return value;
  }

  async function timed(seconds) {
    const began = performance.now();
    for (let passes = 1; ; passes++) {
      const value = await onePass();
      const spent = (performance.now() - began) / 1000;
      if (spent + spent / passes / 2 >= seconds) {
        return { speed: (passes * tokens) / spent, steps: passes * batches.length, loss: value };
      }
    }
  }

  await onePass();
  await timed(WARM_UP_SECONDS);
  return timed;
}
