// One dispatch makes all three gradients, with no atomics: a tile of queries sums over its keys, and
// a tile of keys sums over its queries. Both recompute the probabilities.

@group(0) @binding(5) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> query_gradient: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> memory_gradient: array<vec4<f32>>;
@group(0) @binding(8) var<uniform> params: Params;

var<workgroup> upstream_tile: array<vec4<f32>, TILE * PITCH>;
// Each thread's share of upstream · output for its query.
var<workgroup> mean_shares: array<f32, THREADS>;
// For each query and key: the probability, and the gradient of the score.
var<workgroup> pairs: array<vec2<f32>, THREADS>;

fn stage_upstream(row: u32, head: u32, thread: u32) {
    var share = vec4(0.0);
    for (var quad = thread % TILE; quad < HEAD_QUADS; quad += TILE) {
        let value = upstream[output_at(row, head) + quad];
        upstream_tile[thread / TILE * PITCH + quad] = value;
        share += value * out[output_at(row, head) + quad];
    }
    mean_shares[thread] = sum4(share);
}

fn pair(query: u32, key: u32, log_sum: f32) -> vec2<f32> {
    var along = vec4(0.0);
    for (var quad = 0u; quad < HEAD_QUADS; quad++) {
        along += upstream_tile[query * PITCH + quad] * value_tile[key * PITCH + quad];
    }
    var mean = 0.0;
    for (var lane = 0u; lane < TILE; lane++) {
        mean += mean_shares[query * TILE + lane];
    }
    let probability = exp_or_zero(score(query, key) - log_sum);
    return vec2(probability, probability * (sum4(along) - mean) * params.scale);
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
    let tile = load_tile(index, thread);
    let owns_queries = index < params.query_tiles;
    let row = thread / TILE;

    // The gradient of this thread's query or key, and of that key's value.
    var own_sum: array<vec4<f32>, OWNED>;
    var value_sum: array<vec4<f32>, OWNED>;
    let start = select(0u, tile.own, !owns_queries && params.causal == 1u);
    let end = select(tile.queries, keys_end(tile), owns_queries);
    for (var first = start; first < end; first += TILE) {
        let first_query = select(first, tile.own, owns_queries);
        let first_key = select(tile.own, first, owns_queries);
        let query_row = tile.first_query + min(first_query + row, tile.queries - 1u);
        if first == start || !owns_queries {
            stage_queries(tile, first_query, head, thread);
            stage_upstream(query_row, head, thread);
        }
        if first == start || owns_queries {
            stage_keys(tile, first_key, head, thread);
        }
        workgroupBarrier();
        let real = first_query + row < tile.queries && sees(tile, first_query + row, first_key + thread % TILE);
        pairs[thread] = select(vec2(0.0), pair(row, thread % TILE, log_sums[query_row * params.heads + head]), real);
        workgroupBarrier();

        for (var other = 0u; other < TILE; other++) {
            for (var n = 0u; n < OWNED; n++) {
                let at = other * PITCH + owned(thread, n);
                if owns_queries {
                    own_sum[n] += pairs[row * TILE + other].y * key_tile[at];
                } else {
                    own_sum[n] += pairs[other * TILE + row].y * query_tile[at];
                    value_sum[n] += pairs[other * TILE + row].x * upstream_tile[at];
                }
            }
        }
        workgroupBarrier();
    }

    let own = tile.own + row;
    for (var quad = thread % TILE; quad < HEAD_QUADS; quad += TILE) {
        if owns_queries && own < tile.queries {
            query_gradient[query_at(tile.first_query + own, head) + quad] = own_sum[quad / TILE];
        } else if !owns_queries && own < tile.keys {
            let at = key_at(tile.first_key + own, head) + quad;
            write_memory(at, own_sum[quad / TILE]);
            write_memory(at + to_value(), value_sum[quad / TILE]);
        }
    }
}
