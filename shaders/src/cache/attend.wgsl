// Each workgroup takes one row and head. Its threads first take a key each, and then a vector of the
// values each, so a head is at most 4 × THREADS wide.

@group(0) @binding(0) var<storage, read_write> projected: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> cache: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> slots: array<u32>;
@group(0) @binding(3) var<storage, read_write> prompts: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> prompt_rows: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(6) var<uniform> params: Params;

var<workgroup> query: array<vec4<f32>, THREADS>;
var<workgroup> weights: array<f32, THREADS>;

// Returns a quad of the key and value of one of a row's past tokens. Its own come first, and then its prompt's.
fn read_past(row: u32, token: u32, quad: u32) -> vec4<f32> {
    let quads = params.heads * params.head_quads;
    if token < params.length {
        return cache[2u * slots[row * params.length + token] * quads + quad];
    }
    return prompts[(3u * (prompt_rows[row].x + token - params.length) + 1u) * quads + quad];
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let row = group_index(group) / params.heads;
    let head = group_index(group) % params.heads * params.head_quads;
    let quads = params.heads * params.head_quads;
    let holds_a_vector = thread < params.head_quads;
    if holds_a_vector {
        let source = 3u * row * quads + head + thread;
        let slot = 2u * (params.first_slot + row) * quads + head + thread;
        query[thread] = projected[source] * params.scale;
        cache[slot] = projected[source + quads];
        cache[slot + quads] = projected[source + 2u * quads];
    }
    storageBarrier();
    workgroupBarrier();

    var largest = LOWEST;
    var sum = 0.0;
    var mixed = vec4(0.0);
    var tokens = params.length;
    if params.longest_prompt > 0u {
        tokens += prompt_rows[row].y;
    }
    // Every thread must meet the barriers, so every row takes as many rounds as the longest.
    for (var first = 0u; first < params.length + params.longest_prompt; first += THREADS) {
        let count = min(THREADS, max(tokens, first) - first);
        var score = LOWEST;
        if thread < count {
            score = 0.0;
            for (var quad = 0u; quad < params.head_quads; quad++) {
                score += dot(query[quad], read_past(row, first + thread, head + quad));
            }
        }
        let before = largest;
        largest = max(largest, workgroup_max(thread, score));
        weights[thread] = exp_or_zero(score - largest);
        workgroupBarrier();

        sum *= exp_or_zero(before - largest);
        mixed *= exp_or_zero(before - largest);
        for (var n = 0u; holds_a_vector && n < count; n++) {
            sum += weights[n];
            mixed += weights[n] * read_past(row, first + n, quads + head + thread);
        }
    }
    if holds_a_vector {
        out[row * quads + head + thread] = mixed / sum;
    }
}
