// A workgroup owns TILE rows of one span and head, and in each round meets TILE rows of the other
// side. No matrix of scores is ever stored.
//
// The threads form a square of LANES × LANES. Thread (x, y) scores queries y and y + LANES against
// keys x and x + LANES. Rows pass through workgroup memory in CHUNKS of LANES quads, so a wide head
// takes no more of it than a narrow one.

const LANES = TILE / 2u;
// An odd row length keeps threads that read different rows on different banks.
const PITCH = LANES + 1u;

@group(0) @binding(0) var<storage, read_write> tiles: array<Tile>;
@group(0) @binding(1) var<storage, read_write> queries: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> memory: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> log_sums: array<f32>;

var<workgroup> near: array<vec4<f32>, TILE * PITCH>;
var<workgroup> far: array<vec4<f32>, TILE * PITCH>;

// A loop that holds a barrier needs a bound that WGSL can prove is the same for every thread, which
// nothing read from `tiles` is. So the tiles are sorted, and `params` says how many take each round.
// `workgroupUniformLoad` would do too, but Metal has been seen to drop it.
fn takes_round(index: u32, round: u32) -> bool {
    let of_keys = index >= params.query_tiles;
    let listed = min(round, 15u) + select(0u, 16u, of_keys);
    let place = index - select(0u, params.query_tiles, of_keys);
    return round < params.most_rounds && place < params.tiles_in_round[listed / 4u][listed % 4u];
}

// Returns the two rows, from `first` on, that a thread's lane stands for.
fn two_rows(first: u32, lane: u32) -> vec2<u32> {
    return first + lane + vec2(0u, LANES);
}

// Past the end of a span these repeat its last row, which is then given no weight.
fn query_rows(tile: Tile, first: u32, thread: u32) -> vec2<u32> {
    return tile.first_query + min(two_rows(first, thread / LANES), vec2(tile.queries - 1u));
}

fn key_rows(tile: Tile, first: u32, thread: u32) -> vec2<u32> {
    return tile.first_key + min(two_rows(first, thread / LANES), vec2(tile.keys - 1u));
}

// These return where a head's part of two rows starts: in the output, among the queries, and among the keys.
fn output_at(rows: vec2<u32>, head: u32) -> vec2<u32> {
    return (rows * params.heads + head) * HEAD_QUADS;
}

fn query_at(rows: vec2<u32>, head: u32) -> vec2<u32> {
    return output_at(select(3u * rows, rows, params.has_memory == 1u), head);
}

fn key_at(rows: vec2<u32>, head: u32) -> vec2<u32> {
    return output_at(select(3u * rows + 1u, 2u * rows, params.has_memory == 1u), head);
}

// Returns the distance from a key to its value.
fn to_value() -> u32 {
    return params.heads * HEAD_QUADS;
}

// Returns a thread's quad in one chunk of a row. One that would be past the head repeats the last.
fn quad_of(thread: u32, chunk: u32) -> u32 {
    return min(chunk * LANES + thread % LANES, HEAD_QUADS - 1u);
}

fn is_in_head(thread: u32, chunk: u32) -> bool {
    return chunk * LANES + thread % LANES < HEAD_QUADS;
}

fn read_queries(at: vec2<u32>) -> mat2x4<f32> {
    return mat2x4(queries[at.x], queries[at.y]);
}

fn read_memory(at: vec2<u32>) -> mat2x4<f32> {
    if params.has_memory == 1u {
        return mat2x4(memory[at.x], memory[at.y]);
    }
    return read_queries(at);
}

fn stage(thread: u32, to_near: mat2x4<f32>, to_far: mat2x4<f32>) {
    let at = two_rows(0u, thread / LANES) * PITCH + thread % LANES;
    workgroupBarrier();
    near[at.x] = to_near[0];
    near[at.y] = to_near[1];
    far[at.x] = to_far[0];
    far[at.y] = to_far[1];
    workgroupBarrier();
}

// Returns one chunk's share of a thread's four dot products: the first query's two, then the second's.
fn dots(thread: u32, chunk: u32, of_queries: mat2x4<f32>, of_keys: mat2x4<f32>) -> vec4<f32> {
    stage(thread, of_queries, of_keys);
    let query = two_rows(0u, thread / LANES) * PITCH;
    let key = two_rows(0u, thread % LANES) * PITCH;
    var sums = vec4(0.0);
    for (var quad = 0u; quad < min(LANES, HEAD_QUADS - chunk * LANES); quad++) {
        let keys = mat2x4(far[key.x + quad], far[key.y + quad]);
        sums += vec4(near[query.x + quad] * keys, near[query.y + quad] * keys);
    }
    return sums;
}

// Returns a thread's four scores, with LOWEST where the query does not see the key.
fn scores(tile: Tile, head: u32, first_query: u32, first_key: u32, thread: u32) -> vec4<f32> {
    let query_start = query_at(query_rows(tile, first_query, thread), head);
    let key_start = key_at(key_rows(tile, first_key, thread), head);
    var sums = vec4(0.0);
    for (var chunk = 0u; chunk < CHUNKS; chunk++) { // Unrolled.
        let quad = quad_of(thread, chunk);
        sums += dots(thread, chunk, read_queries(query_start + quad), read_memory(key_start + quad));
    }
    let query = two_rows(first_query, thread / LANES).xxyy;
    let key = two_rows(first_key, thread % LANES).xyxy;
    let end = select(vec4(tile.keys), min(vec4(tile.keys), query + 1u + tile.keys - tile.queries), params.causal == 1u);
    return select(vec4(LOWEST), sums * params.scale, key < end);
}
