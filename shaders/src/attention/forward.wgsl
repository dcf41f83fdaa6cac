@group(0) @binding(5) var<uniform> params: Params;

var<workgroup> scores: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group) / params.heads;
    let head = group_index(group) % params.heads;
    let tile = load_tile(index, thread);
    let row = thread / TILE;
    let query = tile.own + row;
    stage_queries(tile, tile.own, head, thread);

    // A running softmax: what was summed so far is rescaled whenever a larger score turns up.
    var largest = LOWEST;
    var sum = 0.0;
    var mixed: array<vec4<f32>, OWNED>;
    for (var first = 0u; first < keys_end(tile); first += TILE) {
        stage_keys(tile, first, head, thread);
        workgroupBarrier();
        scores[thread] = select(LOWEST, score(row, thread % TILE), sees(tile, query, first + thread % TILE));
        workgroupBarrier();

        let before = largest;
        for (var key = 0u; key < TILE; key++) {
            largest = max(largest, scores[row * TILE + key]);
        }
        let shrink = exp_or_zero(before - largest);
        sum *= shrink;
        for (var n = 0u; n < OWNED; n++) {
            mixed[n] *= shrink;
        }
        for (var key = 0u; key < TILE; key++) {
            let weight = exp_or_zero(scores[row * TILE + key] - largest);
            sum += weight;
            for (var n = 0u; n < OWNED; n++) {
                mixed[n] += weight * value_tile[key * PITCH + owned(thread, n)];
            }
        }
        workgroupBarrier();
    }

    if query < tile.queries {
        for (var quad = thread % TILE; quad < HEAD_QUADS; quad += TILE) {
            out[output_at(tile.first_query + query, head) + quad] = mixed[quad / TILE] / sum;
        }
        if thread % TILE == 0u {
            log_sums[(tile.first_query + query) * params.heads + head] = largest + log(sum);
        }
    }
}
