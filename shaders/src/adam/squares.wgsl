// Each workgroup writes its part of the gradient's squared norm.

// The gradient is read as bits, because WGSL may assume that no float is NaN or infinite.
@group(0) @binding(0) var<storage, read_write> gradient: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> squares: array<f32>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    var sum = vec4(0.0);
    for (var at = group_index(group) * THREADS + thread; at < params.quads; at += params.groups * THREADS) {
        // Without their signs floats sort as their bits do, with infinity and NaN last. So those
        // become the finite norm at which an update is skipped.
        let size = bitcast<vec4<f32>>(min(gradient[at] & vec4(0x7fffffffu), vec4(params.infinite_bits)));
        sum += size * size;
    }
    sum = sum_lanes(thread, THREADS, sum);
    if thread == 0u {
        squares[params.first_sum + group_index(group)] = sum4(sum);
    }
}
