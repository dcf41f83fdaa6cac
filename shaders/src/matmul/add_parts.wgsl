// Adds up the parts of several products. Each sum has a fixed order, so that reruns agree.

@group(0) @binding(0) var<storage, read_write> parts: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    var index = params.count - 1u;
    while params.sums[index].first_group > group_index(group) {
        index--;
    }
    let it = params.sums[index];
    let at = (group_index(group) - it.first_group) * THREADS + thread;
    if at >= it.quads {
        return;
    }
    var sum = vec4(0.0);
    for (var part = 0u; part < it.parts; part++) {
        sum += parts[it.first_part + part * it.quads + at];
    }
    let to = select(it.offset + at, it.bias_offset + at - it.matrix_quads, at >= it.matrix_quads);
    if it.adds == 1u {
        sum += out[to];
    }
    out[to] = sum;
}
