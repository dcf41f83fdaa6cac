// Copies a matrix as f16, into one that is padded with zeros.

@group(0) @binding(0) var<storage, read_write> source: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<Real>>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    let row = at / params.out_quads;
    let quad = at % params.out_quads;
    var value = vec4(0.0);
    if row < params.operand.rows && quad < params.operand.quads {
        value = source[params.operand.offset + row * params.operand.quads + quad];
    }
    if row < params.out_rows {
        out[at] = vec4<Real>(value);
    }
}
