// Adds up the parts of a product, in order, so that reruns agree.

@group(0) @binding(0) var<storage, read_write> parts: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    if at >= params.count {
        return;
    }
    var sum = vec4(0.0);
    for (var part = 0u; part < params.parts; part++) {
        sum += parts[part * params.part_stride + at];
    }
    let in_bias = at >= params.weight_count;
    let to = select(params.weight_offset + at, params.bias_offset + at - params.weight_count, in_bias);
    if params.adds == 1u {
        sum += out[to];
    }
    out[to] = sum;
}
