@group(0) @binding(5) var<uniform> params: Params;

// For each key and each lane of queries, a value for both of that lane's queries.
var<workgroup> pairs: array<vec2<f32>, TILE * LANES>;

fn share(thread: u32, values: vec4<f32>) {
    let at = two_rows(0u, thread % LANES) * LANES + thread / LANES;
    workgroupBarrier();
    pairs[at.x] = values.xz;
    pairs[at.y] = values.yw;
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group) / params.heads;
    let head = group_index(group) % params.heads;
    let tile = tiles[index];

    // A running softmax: what was summed so far is rescaled whenever a larger score turns up.
    var largest = vec2(LOWEST);
    var sum = vec2(0.0);
    var mixed: array<mat2x4<f32>, CHUNKS>;
    for (var round = 0u; takes_round(index, round); round++) {
        let scored = scores(tile, head, tile.own, round * TILE, thread);
        share(thread, scored);
        let before = largest;
        for (var key = 0u; key < TILE; key++) {
            largest = max(largest, pairs[key * LANES + thread / LANES]);
        }
        share(thread, exp_or_zero4(scored - largest.xxyy));

        let shrink = exp_or_zero4((before - largest).xyxy).xy;
        let value_start = key_at(key_rows(tile, round * TILE, thread), head) + to_value();
        sum *= shrink;
        for (var chunk = 0u; chunk < CHUNKS; chunk++) { // Unrolled.
            stage(thread, mat2x4<f32>(), read_memory(value_start + quad_of(thread, chunk)));
            var both = mat2x4(mixed[chunk][0] * shrink.x, mixed[chunk][1] * shrink.y);
            for (var key = 0u; key < TILE; key++) {
                let weights = pairs[key * LANES + thread / LANES];
                let value = far[key * PITCH + thread % LANES];
                both += mat2x4(weights.x * value, weights.y * value);
                sum += select(vec2(0.0), weights, chunk == 0u);
            }
            mixed[chunk] = both;
        }
    }

    let rows = query_rows(tile, tile.own, thread);
    for (var n = 0u; n < 2u; n++) { // Unrolled.
        if two_rows(tile.own, thread / LANES)[n] < tile.queries {
            for (var chunk = 0u; chunk < CHUNKS; chunk++) { // Unrolled.
                if is_in_head(thread, chunk) {
                    out[output_at(rows, head)[n] + quad_of(thread, chunk)] = mixed[chunk][n] / sum[n];
                }
            }
            if thread % LANES == 0u {
                log_sums[rows[n] * params.heads + head] = largest[n] + log(sum[n]);
            }
        }
    }
}
