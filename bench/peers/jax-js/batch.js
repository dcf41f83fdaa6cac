// A batch's arrays, and its dropout masks.

import { numpy as np } from "/jax/index.js";

const HIDDEN = -1e9;

const integers = (values, shape) => np.array(Int32Array.from(values), { shape, dtype: np.int32 });

function table(rows, columns, value) {
  const at = (_, place) => value(Math.floor(place / columns), place % columns);
  return np.array(Float32Array.from({ length: rows * columns }, at), { shape: [rows, columns] });
}

function side(rows, width) {
  const length = rows[0].length;
  const sinusoid = (position, feature) => {
    const angle = position / 10000 ** ((feature - (feature % 2)) / width);
    return feature % 2 ? Math.cos(angle) : Math.sin(angle);
  };
  const ids = integers(rows.flat(), [rows.length, length]);
  return { ids, positions: table(length, width, sinusoid) };
}

/** Uploads what `bench/peers/export.py` printed. */
export function upload({ source, inputs, real, labels }, width) {
  const [sentences, length] = [source.length, inputs[0].length];
  const padding = table(sentences, source[0].length, (row, key) => (source[row][key] ? 0 : HIDDEN));
  const causal = table(length, length, (query, key) => (key <= query ? 0 : HIDDEN));
  return {
    source: { ...side(source, width), bias: padding.reshape([sentences, 1, 1, -1]) },
    target: { ...side(inputs, width), bias: causal },
    real: integers(real, [real.length]),
    labels: integers(labels, [labels.length]),
  };
}

let state = 1;

/** Drawn with xorshift on the host, which is faster than jax-js's own Threefry. */
export function dropoutMasks({ source, target }, model) {
  const [threshold, scale] = [model.dropout * 2 ** 32, 1 / (1 - model.dropout)];
  const draw = ({ ids }) => {
    const mask = new Float32Array(ids.size * model.width);
    let bits = state;
    for (let place = 0; place < mask.length; place++) {
      bits ^= bits << 13;
      bits ^= bits >>> 17;
      bits ^= bits << 5;
      mask[place] = bits >>> 0 < threshold ? 0 : scale;
    }
    state = bits;
    return np.array(mask, { shape: [ids.size, model.width] });
  };
  const uses = (count, which) => Array(count).fill(which);
  const sides = [
    uses(1 + 2 * model.encoder_layers, source),
    uses(1 + 3 * model.decoder_layers, target),
  ];
  return sides.flat().map(draw);
}
