// Clips, applies Adam and zeroes the gradient. The norm never leaves the device.

@group(0) @binding(0) var<storage, read_write> values: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> gradient: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> firsts: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> seconds: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> squares: array<f32>;
@group(0) @binding(5) var<storage, read_write> skipped: array<u32>;
@group(0) @binding(6) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    var share = 0.0;
    for (var at = thread; at < params.sums; at += THREADS) {
        share += squares[at];
    }
    let squared = sum_lanes(thread, THREADS, vec4(share)).x;
    let skips = squared >= params.infinite_norm * params.infinite_norm;
    let norm = sqrt(squared) * params.unscale;
    let shrink = params.unscale * select(1.0, min(1.0, params.clip / (norm + params.norm_epsilon)), params.clip > 0.0);
    let first_quad = group_index(group) * THREADS + thread;
    if first_quad == 0u {
        skipped[0] = u32(skips);
    }

    for (var at = first_quad; at < params.quads; at += params.groups * THREADS) {
        if !skips {
            let clipped = gradient[at] * shrink;
            let first = params.beta1 * firsts[at] + (1.0 - params.beta1) * clipped;
            let second = params.beta2 * seconds[at] + (1.0 - params.beta2) * clipped * clipped;
            values[at] -= params.step * first / (sqrt(second) + params.epsilon);
            firsts[at] = first;
            seconds[at] = second;
        }
        gradient[at] = vec4(0.0);
    }
}
