// Each workgroup finds the rows of its share of the words, and adds them up. Mixed tokens exist only
// on the device, so the host cannot sort them, and float atomics would make reruns differ.

@group(0) @binding(3) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(4) var<uniform> params: Params;

// Bit b of matches[t] is set when row (first + b × THREADS + t) holds one of the workgroup's words.
var<workgroup> matches: array<u32, THREADS>;

fn add_to_table(word: u32, quad: u32, sum: vec4<f32>) {
    table[params.offset + word * params.quads + quad] += sum * params.scale;
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    for (var first = 0u; first < params.rows; first += 32u * THREADS) {
        var found = 0u;
        for (var bit = 0u; bit < 32u && first + bit * THREADS + thread < params.rows; bit++) {
            found |= u32(tokens[first + bit * THREADS + thread] % SHARES == group_index(group)) << bit;
        }
        workgroupBarrier();
        matches[thread] = found;
        workgroupBarrier();

        // A common word fills most of its share's rows, so the sum stays in registers until the word changes.
        for (var quad = thread; quad < params.quads; quad += THREADS) {
            var word = group_index(group);
            var sum = vec4(0.0);
            for (var lane = 0u; lane < THREADS; lane++) {
                for (var bits = matches[lane]; bits != 0u; bits &= bits - 1u) {
                    let row = first + firstTrailingBit(bits) * THREADS + lane;
                    if tokens[row] != word {
                        add_to_table(word, quad, sum);
                        word = tokens[row];
                        sum = vec4(0.0);
                    }
                    sum += apply_dropout(upstream[row * params.quads + quad], row, quad);
                }
            }
            add_to_table(word, quad, sum);
        }
    }
}
