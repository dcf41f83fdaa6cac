// One dispatch makes all three gradients, with no atomics: a tile of queries sums over its keys, and
// a tile of keys sums over its queries. Both recompute the probabilities.

@group(0) @binding(5) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> query_gradient: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> memory_gradient: array<vec4<f32>>;
@group(0) @binding(8) var<uniform> params: Params;

const PAIR_PITCH = TILE + 1u;

// For each row of the other side and each of the tile's own: the probability, and the score's gradient.
var<workgroup> pairs: array<vec2<f32>, TILE * PAIR_PITCH>;

fn read_upstream(at: vec2<u32>) -> mat2x4<f32> {
    return mat2x4(upstream[at.x], upstream[at.y]);
}

fn share_pairs(tile: Tile, head: u32, first_query: u32, first_key: u32, owns_queries: bool, thread: u32) {
    let rows = query_rows(tile, first_query, thread);
    let value_start = key_at(key_rows(tile, first_key, thread), head) + to_value();
    let at_log_sum = rows * params.heads + head;
    let log_sum = vec2(log_sums[at_log_sum.x], log_sums[at_log_sum.y]);
    let scored = scores(tile, head, first_query, first_key, thread);

    // `along` is upstream · value for each pair, and `mean` is upstream · output for each query.
    var along = vec4(0.0);
    var mean = vec4(0.0);
    for (var chunk = 0u; chunk < CHUNKS; chunk++) { // Unrolled.
        let at = output_at(rows, head) + quad_of(thread, chunk);
        let given = read_upstream(at);
        let shares = vec2(dot(given[0], out[at.x]), dot(given[1], out[at.y]));
        mean += select(vec4(0.0), shares.xxyy, is_in_head(thread, chunk));
        along += dots(thread, chunk, given, read_memory(value_start + quad_of(thread, chunk)));
    }
    mean = sum_lanes(thread, LANES, mean);

    let query = two_rows(0u, thread / LANES).xxyy;
    let key = two_rows(0u, thread % LANES).xyxy;
    let probability = select(vec4(0.0), exp_or_zero4(scored - log_sum.xxyy), first_query + query < vec4(tile.queries));
    let of_score = probability * (along - mean) * params.scale;
    let at = select(query * PAIR_PITCH + key, key * PAIR_PITCH + query, owns_queries);
    pairs[at.x] = vec2(probability.x, of_score.x);
    pairs[at.y] = vec2(probability.y, of_score.y);
    pairs[at.z] = vec2(probability.z, of_score.z);
    pairs[at.w] = vec2(probability.w, of_score.w);
}

fn write_memory(at: u32, value: vec4<f32>) {
    if params.has_memory == 1u {
        memory_gradient[at] = value;
    } else {
        query_gradient[at] = value;
    }
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group) / params.heads;
    let head = group_index(group) % params.heads;
    let tile = tiles[index];
    let owns_queries = index < params.query_tiles;
    let own = two_rows(0u, thread / LANES);

    // The gradients of this thread's two queries or keys, and of those keys' values.
    var own_sums: array<mat2x4<f32>, CHUNKS>;
    var value_sums: array<mat2x4<f32>, CHUNKS>;
    let start = select(0u, max(tile.own + tile.queries, tile.keys) - tile.keys, !owns_queries && params.causal == 1u);
    for (var round = 0u; takes_round(index, round); round++) {
        let first = start + round * TILE;
        let first_query = select(first, tile.own, owns_queries);
        share_pairs(tile, head, first_query, select(tile.own, first, owns_queries), owns_queries, thread);

        for (var chunk = 0u; chunk < CHUNKS; chunk++) { // Unrolled.
            let quad = quad_of(thread, chunk);
            if owns_queries {
                stage(thread, read_memory(key_at(key_rows(tile, first, thread), head) + quad), mat2x4<f32>());
            } else {
                let rows = query_rows(tile, first, thread);
                stage(thread, read_queries(query_at(rows, head) + quad), read_upstream(output_at(rows, head) + quad));
            }
            for (var other = 0u; other < TILE; other++) {
                let first_pair = pairs[other * PAIR_PITCH + own.x];
                let second_pair = pairs[other * PAIR_PITCH + own.y];
                let row = near[other * PITCH + thread % LANES];
                own_sums[chunk] += mat2x4(first_pair.y * row, second_pair.y * row);
                if !owns_queries {
                    let given = far[other * PITCH + thread % LANES];
                    value_sums[chunk] += mat2x4(first_pair.x * given, second_pair.x * given);
                }
            }
        }
    }

    for (var n = 0u; n < 2u; n++) { // Unrolled.
        let is_real = tile.own + own[n] < select(tile.keys, tile.queries, owns_queries);
        for (var chunk = 0u; chunk < CHUNKS; chunk++) { // Unrolled.
            let quad = quad_of(thread, chunk);
            if is_real && is_in_head(thread, chunk) && owns_queries {
                query_gradient[query_at(query_rows(tile, tile.own, thread), head)[n] + quad] = own_sums[chunk][n];
            } else if is_real && is_in_head(thread, chunk) {
                let at = key_at(key_rows(tile, tile.own, thread), head)[n] + quad;
                write_memory(at, own_sums[chunk][n]);
                write_memory(at + to_value(), value_sums[chunk][n]);
            }
        }
    }
}
