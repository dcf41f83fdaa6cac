@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> added: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> added_rows: array<u32>;
@group(0) @binding(6) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    let row = at / params.quads;
    let quad = at % params.quads;
    if row < params.rows && word_of(row) < params.words {
        var value = table[params.offset + word_of(row) * params.quads + quad] * params.scale;
        if params.adds == 1u {
            value += added[added_rows[row] * params.quads + quad];
        }
        out[at] = value * dropout_factors(row, quad);
    }
}
