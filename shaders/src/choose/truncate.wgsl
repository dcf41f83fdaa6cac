// Top-k and top-p, without sorting. A token's weight is its probability over that of the likeliest,
// and a token passes if its weight reaches a floor, which is found one bit at a time.

// A row of logits: its first quad, its number of quads, and its largest value.
struct Row { first: u32, quads: u32, largest: f32 }

fn weights(row: Row, quad: u32) -> vec4<f32> {
    return exp_or_zero4(max(logits[row.first + quad] - row.largest, vec4(-60.0 * params.noise)) / params.noise);
}

// Returns how many weights reach `least`, and their sum.
fn reaching(row: Row, thread: u32, least: f32) -> vec2<f32> {
    var found = vec4(0.0);
    for (var quad = thread; quad < row.quads; quad += THREADS) {
        let each = weights(row, quad);
        let reaches = vec4<f32>(each >= vec4(least));
        found += vec4(sum4(reaches), dot(reaches, each), 0.0, 0.0);
    }
    return sum_lanes(thread, THREADS, found).xy;
}

// Returns the highest floor up to 1 that leaves the `wanted` count and sum. Floats that are not
// negative have the order of their bits.
fn highest_floor(row: Row, thread: u32, wanted: vec2<f32>) -> f32 {
    var bits = 0u;
    for (var bit = 1u << 29u; bit > 0u; bit >>= 1u) {
        let leaves_enough = all(reaching(row, thread, bitcast<f32>(bits | bit)) >= wanted);
        bits = select(bits, bits | bit, leaves_enough);
    }
    return bitcast<f32>(bits);
}

fn truncate(pick: PickParams, first: u32, quads: u32, thread: u32) {
    var largest = LOWEST;
    for (var quad = thread; quad < quads; quad += THREADS) {
        let at = indices(quad);
        let allowed = vec4(is_allowed(pick, at.x), is_allowed(pick, at.y), is_allowed(pick, at.z), is_allowed(pick, at.w));
        logits[first + quad] = select(vec4(LOWEST), logits[first + quad], allowed);
        largest = max(largest, max4(logits[first + quad]));
    }
    let row = Row(first, quads, workgroup_max(thread, largest));
    var least = 0.0;
    if params.top_k > 0u {
        least = highest_floor(row, thread, vec2(f32(params.top_k), 0.0));
    }
    if params.top_p < 1.0 {
        least = max(least, highest_floor(row, thread, vec2(0.0, params.top_p * reaching(row, thread, least).y)));
    }
    least = max(least, params.least * reaching(row, thread, 0.0).y);
    for (var quad = thread; quad < quads; quad += THREADS) {
        let values = logits[first + quad];
        let passing = select(vec4(LOWEST), values, weights(row, quad) >= vec4(least));
        logits[first + quad] = select(passing, values, values == vec4(row.largest));
    }
}
