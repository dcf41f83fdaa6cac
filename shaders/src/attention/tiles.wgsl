// A workgroup owns TILE rows of one span and head, and meets the other side's rows TILE at a time
// in workgroup memory, a thread for each query and key. No matrix of scores is ever stored.

const TILE = 8u;
// Vectors of a head's row that each of the TILE threads along it keeps.
const OWNED = (HEAD_QUADS + TILE - 1u) / TILE;
// An odd row length keeps threads that read different rows on different banks.
const PITCH = HEAD_QUADS | 1u;

@group(0) @binding(0) var<storage, read_write> tiles: array<Tile>;
@group(0) @binding(1) var<storage, read_write> queries: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> memory: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> log_sums: array<f32>;

var<workgroup> current: Tile;
var<workgroup> query_tile: array<vec4<f32>, TILE * PITCH>;
var<workgroup> key_tile: array<vec4<f32>, TILE * PITCH>;
var<workgroup> value_tile: array<vec4<f32>, TILE * PITCH>;

// Loops that hold a barrier need bounds that WGSL can prove are the same for every thread.
fn load_tile(index: u32, thread: u32) -> Tile {
    if thread == 0u {
        current = tiles[index];
    }
    return workgroupUniformLoad(&current);
}

// These return where a head's part of a row starts: in the output, among the queries, and among the keys.
fn output_at(row: u32, head: u32) -> u32 {
    return (row * params.heads + head) * HEAD_QUADS;
}

fn query_at(row: u32, head: u32) -> u32 {
    return output_at(select(3u * row, row, params.has_memory == 1u), head);
}

fn key_at(row: u32, head: u32) -> u32 {
    return output_at(select(3u * row + 1u, 2u * row, params.has_memory == 1u), head);
}

// Returns the distance from a key to its value.
fn to_value() -> u32 {
    return params.heads * HEAD_QUADS;
}

fn read_memory(at: u32) -> vec4<f32> {
    if params.has_memory == 1u {
        return memory[at];
    }
    return queries[at];
}

// Past the end of a span the last row is staged again, and then given no weight.
fn stage_queries(tile: Tile, first: u32, head: u32, thread: u32) {
    let at = query_at(tile.first_query + min(first + thread / TILE, tile.queries - 1u), head);
    for (var quad = thread % TILE; quad < HEAD_QUADS; quad += TILE) {
        query_tile[thread / TILE * PITCH + quad] = queries[at + quad];
    }
}

fn stage_keys(tile: Tile, first: u32, head: u32, thread: u32) {
    let at = key_at(tile.first_key + min(first + thread / TILE, tile.keys - 1u), head);
    for (var quad = thread % TILE; quad < HEAD_QUADS; quad += TILE) {
        key_tile[thread / TILE * PITCH + quad] = read_memory(at + quad);
        value_tile[thread / TILE * PITCH + quad] = read_memory(at + to_value() + quad);
    }
}

fn sees(tile: Tile, query: u32, key: u32) -> bool {
    return key < tile.keys && (params.causal == 0u || key <= query);
}

// Returns one past the last key that a tile of queries sees.
fn keys_end(tile: Tile) -> u32 {
    return select(tile.keys, min(tile.keys, tile.own + TILE), params.causal == 1u);
}

fn score(query: u32, key: u32) -> f32 {
    var sum = vec4(0.0);
    for (var quad = 0u; quad < HEAD_QUADS; quad++) {
        sum += query_tile[query * PITCH + quad] * key_tile[key * PITCH + quad];
    }
    return sum4(sum) * params.scale;
}

// Returns a thread's n-th vector of a row. One that would be past the head repeats the last.
fn owned(thread: u32, n: u32) -> u32 {
    return min(thread % TILE + n * TILE, HEAD_QUADS - 1u);
}
