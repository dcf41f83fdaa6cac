@group(0) @binding(4) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let row = group_index(group) * ROWS + thread / LANES;
    let first = row * params.quads;
    // Threads past the last row do nothing but meet the barriers.
    let quads = select(0u, params.quads, row < params.rows);

    var sum = vec4(0.0);
    for (var quad = thread % LANES; quad < quads; quad += LANES) {
        sum += x[first + quad];
    }
    let mean = row_mean(thread, with_a_bias(sum));
    var squares = vec4(0.0);
    for (var quad = thread % LANES; quad < quads; quad += LANES) {
        let centred = x[first + quad] - mean;
        squares += centred * centred;
    }
    let scale = inverseSqrt(row_mean(thread, squares) + params.epsilon);
    for (var quad = thread % LANES; quad < quads; quad += LANES) {
        let normal = (x[first + quad] - mean) * scale;
        out[first + quad] = normal * weights[params.gain + quad] + with_a_bias(weights[params.bias + quad]);
    }
    if row < params.rows && thread % LANES == 0u {
        moments[row] = vec4(mean, scale, 0.0, 0.0);
    }
}
