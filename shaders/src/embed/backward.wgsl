// Each workgroup finds the rows of its share of the words, and adds up THREADS quads of them. Mixed
// tokens exist only on the device, so the host cannot sort them, and float atomics would make reruns differ.

@group(0) @binding(3) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(4) var<uniform> params: Params;

const NO_ROW = 0xffffffffu;

// Bit b of matches[t] is set when row (first + b × THREADS + t) holds one of the workgroup's words.
var<workgroup> matches: array<u32, THREADS>;

// How many of `matches` this thread has opened, and what is left of the last.
var<private> opened: u32;
var<private> bits: u32;
// A common word fills most of its share's rows, so its sum stays in registers until the word changes.
var<private> word: u32;
var<private> sum: vec4<f32>;

fn next_row(first: u32) -> u32 {
    for (; bits == 0u && opened < THREADS; opened++) {
        bits = matches[opened];
    }
    let row = select(first + firstTrailingBit(bits) * THREADS + opened - 1u, NO_ROW, bits == 0u);
    bits &= bits - 1u;
    return row;
}

fn add_to_table(quad: u32) {
    table[params.offset + word * params.quads + quad] += sum * params.scale;
}

fn add(is_a_row: bool, its_word: u32, quad: u32, value: vec4<f32>) {
    if is_a_row && its_word != word {
        add_to_table(quad);
        word = its_word;
        sum = vec4(0.0);
    }
    sum += select(vec4(0.0), value, is_a_row);
}

// It takes four rows at a time, so that their loads overlap.
fn add_matches(first: u32, quad: u32) {
    opened = 0u;
    loop {
        let found = vec4(next_row(first), next_row(first), next_row(first), next_row(first));
        if found.x == NO_ROW {
            break;
        }
        let rows = min(found, vec4(params.rows - 1u));
        let at = rows * params.quads + quad;
        let words = vec4(word_of(rows.x), word_of(rows.y), word_of(rows.z), word_of(rows.w));
        let values = drop_features(mat4x4(upstream[at.x], upstream[at.y], upstream[at.z], upstream[at.w]), rows, quad);
        add(true, words.x, quad, values[0]);
        add(found.y != NO_ROW, words.y, quad, values[1]);
        add(found.z != NO_ROW, words.z, quad, values[2]);
        add(found.w != NO_ROW, words.w, quad, values[3]);
    }
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let across = (params.quads + THREADS - 1u) / THREADS;
    let share = group_index(group) / across;
    let quad = group_index(group) % across * THREADS + thread;
    word = share;
    for (var first = 0u; first < params.rows; first += 32u * THREADS) {
        var found = 0u;
        for (var bit = 0u; bit < 32u; bit++) { // Unrolled.
            let row = first + bit * THREADS + thread;
            let its_word = word_of(min(row, params.rows - 1u));
            found |= u32((its_word % SHARES == share) & (its_word < params.words) & (row < params.rows)) << bit;
        }
        workgroupBarrier();
        matches[thread] = found;
        workgroupBarrier();
        if quad < params.quads {
            add_matches(first, quad);
        }
    }
    if quad < params.quads {
        add_to_table(quad);
    }
}
