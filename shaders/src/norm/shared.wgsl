// A workgroup takes ROWS rows, with LANES threads along each.
const LANES = THREADS / ROWS;

@group(0) @binding(0) var<storage, read_write> x: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> weights: array<vec4<f32>>;
// A row's mean, 1 over its standard deviation, and two values that are not used.
@group(0) @binding(2) var<storage, read_write> moments: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;

// The mean of a row whose threads hold `share` each.
fn row_mean(thread: u32, share: vec4<f32>) -> f32 {
    return sum4(sum_lanes(thread, LANES, share)) / f32(4u * params.quads);
}

// RMS norm has no bias, and takes no mean away. For it this gives zeros.
fn with_a_bias(values: vec4<f32>) -> vec4<f32> {
    return select(vec4(0.0), values, params.has_bias == 1u);
}
