// Each workgroup's part of the gradient's squared norm.

struct Params { quads: u32, first_sum: u32 }

@group(0) @binding(0) var<storage, read_write> gradient: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> squares: array<f32>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(place: Place, @builtin(local_invocation_index) thread: u32) {
    var sum = vec4(0.0);
    for (var at = place.group.x * THREADS + thread; at < params.quads; at += place.groups.x * THREADS) {
        sum += gradient[at] * gradient[at];
    }
    sum = sum_lanes(thread, THREADS, sum);
    if thread == 0u {
        squares[params.first_sum + place.group.x] = total(sum);
    }
}
