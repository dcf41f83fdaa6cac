// Each workgroup finds one word's rows and adds them up. Mixed tokens exist only on
// the device, so the host cannot sort them, and float atomics would make reruns differ.

@group(0) @binding(3) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(4) var<uniform> params: Params;

// Bit b of matches[t] is set when row (first + b × THREADS + t) holds the word.
var<workgroup> matches: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let word = group_index(group);
    for (var first = 0u; first < params.rows; first += 32u * THREADS) {
        var found = 0u;
        for (var bit = 0u; bit < 32u && first + bit * THREADS + thread < params.rows; bit++) {
            found |= u32(tokens[first + bit * THREADS + thread] == word) << bit;
        }
        workgroupBarrier();
        matches[thread] = found;
        workgroupBarrier();

        for (var quad = thread; quad < params.quads; quad += THREADS) {
            var sum = vec4(0.0);
            for (var lane = 0u; lane < THREADS; lane++) {
                for (var bits = matches[lane]; bits != 0u; bits &= bits - 1u) {
                    let row = first + firstTrailingBit(bits) * THREADS + lane;
                    sum += apply_dropout(upstream[row * params.quads + quad], row, quad);
                }
            }
            table[params.offset + word * params.quads + quad] += sum * params.scale;
        }
    }
}
