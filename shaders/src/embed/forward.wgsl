@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> sinusoids: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> positions: array<u32>;
@group(0) @binding(6) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    let row = at / params.quads;
    let quad = at % params.quads;
    if row < params.rows {
        let word = table[params.offset + tokens[row] * params.quads + quad];
        out[at] = (word * params.scale + sinusoids[positions[row] * params.quads + quad]) * dropout_factors(row, quad);
    }
}
