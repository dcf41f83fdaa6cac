// The Transformer in jax-js. Every function consumes its arrays; `.ref` keeps one for later.

import { nn, numpy as np } from "/jax/index.js";

/** Fresh weights, initialised as `scaled`. */
export function initialise(model, vocabulary) {
  const { width, feed_forward: hidden } = model;
  const filled = (shape, value) => {
    const values = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, value);
    return np.array(values, { shape });
  };
  const uniform = (shape, bound) => filled(shape, () => (2 * Math.random() - 1) * bound);
  const linear = (from, to) => ({
    weight: uniform([from, to], from ** -0.5),
    bias: filled([to], () => 0),
  });
  const square = () => linear(width, width);
  const norm = () => ({ gain: filled([width], () => 1), bias: filled([width], () => 0) });
  const attention = () => ({ norm: norm(), q: square(), k: square(), v: square(), out: square() });
  const ff = () => ({ norm: norm(), up: linear(width, hidden), down: linear(hidden, width) });
  const stack = (length, layer) => ({ layers: Array.from({ length }, layer), norm: norm() });
  return {
    embedding: uniform([vocabulary, width], Math.sqrt(3 / width)),
    encoder: stack(model.encoder_layers, () => ({ self: attention(), ff: ff() })),
    decoder: stack(model.decoder_layers, () => ({
      self: attention(),
      cross: attention(),
      ff: ff(),
    })),
  };
}

const linear = (w, x) => np.dot(x, w.weight).add(w.bias);
const norm = (w, x) => nn.standardize(x).mul(w.gain).add(w.bias);
const feedForward = (w, x) => linear(w.down, nn.relu(linear(w.up, x)));

/** The mean smoothed loss of the real tokens, under pre-norm. `masks` are dropout's, in order. */
export function loss(weights, { source, target, real, labels }, masks, { model, training }) {
  const { width, heads } = model;
  const sentences = source.ids.shape[0];
  const unused = [...masks];
  const dropout = (x) => x.mul(unused.shift());
  const embed = ({ ids, positions }) => {
    const x = np.take(weights.embedding.ref, ids, 0).mul(Math.sqrt(width)).add(positions);
    return dropout(x.reshape([-1, width]));
  };
  const sublayer = (w, x, body) => x.ref.add(dropout(body(w, norm(w.norm, x))));
  const attend = (bias, memory) => (w, x) => {
    const project = (part, y) => linear(part, y).reshape([sentences, -1, heads, width / heads]);
    const from = memory ?? x;
    const [k, v] = [project(w.k, from.ref), project(w.v, from.ref)];
    const mixed = nn.dotProductAttention(project(w.q, x), k, v, { bias: bias.ref });
    return linear(w.out, mixed.reshape([-1, width]));
  };

  let x = embed(source);
  for (const w of weights.encoder.layers) {
    x = sublayer(w.ff, sublayer(w.self, x, attend(source.bias)), feedForward);
  }
  const memory = norm(weights.encoder.norm, x);
  x = embed(target);
  for (const w of weights.decoder.layers) {
    x = sublayer(w.self, x, attend(target.bias));
    x = sublayer(w.ff, sublayer(w.cross, x, attend(source.bias, memory)), feedForward);
  }
  for (const kept of [memory, source.bias, target.bias]) kept.dispose();

  x = norm(weights.decoder.norm, np.take(x, real, 0));
  // The gold and mean logits come from the embedding, which spares two passes over the logits.
  const smoothing = training.label_smoothing;
  const gold = np.take(weights.embedding.ref, labels, 0).mul(1 - smoothing);
  const wanted = gold.add(weights.embedding.ref.mean(0).mul(smoothing));
  const logits = np.dot(x.ref, weights.embedding.transpose());
  return nn.logsumexp(logits, 1).sub(x.mul(wanted).sum(1)).mean();
}
