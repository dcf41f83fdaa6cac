// This file comes before every shader, after the structs that the launching Rust file declares.
// A "quad" is a vector of four neighbouring floats.

alias Four = vec4<u32>;

// This stands in for minus infinity, which WGSL does not promise to keep.
const LOWEST = -1.0e30;

// These are the special tokens of `token.rs`.
const NONE = 0u;
const END = 2u;
const FIRST_WORD = 4u;

struct Workgroup { @builtin(workgroup_id) id: vec3<u32> }

// A long launch is cut into several dispatches, and `first_group` says where this one starts.
fn group_index(group: Workgroup) -> u32 {
    return params.first_group + group.id.x;
}

// This is `hash` of `random.rs`, on four values at once.
fn hash(key: u32, values: vec4<u32>) -> vec4<u32> {
    var x = key + values * 0x9e3779b9u;
    x = (x ^ (x >> vec4(16u))) * 0x7feb352du;
    x = (x ^ (x >> vec4(15u))) * 0x846ca68bu;
    return x ^ (x >> vec4(16u));
}

// Returns the indices of the four floats in a quad.
fn indices(quad: u32) -> vec4<u32> {
    return 4u * quad + vec4(0u, 1u, 2u, 3u);
}

fn sum4(v: vec4<f32>) -> f32 {
    return (v.x + v.y) + (v.z + v.w);
}

var<workgroup> shares: array<vec4<f32>, THREADS>;

// Sums `share` over each group of `lanes` neighbouring threads, in a fixed order.
fn sum_lanes(thread: u32, lanes: u32, share: vec4<f32>) -> vec4<f32> {
    workgroupBarrier();
    shares[thread] = share;
    workgroupBarrier();
    var sum = vec4(0.0);
    let first = thread / lanes * lanes;
    for (var lane = 0u; lane < lanes; lane++) {
        sum += shares[first + lane];
    }
    return sum;
}

// Returns the largest `share` of all the threads in the workgroup.
fn workgroup_max(thread: u32, share: f32) -> f32 {
    workgroupBarrier();
    shares[thread] = vec4(share);
    workgroupBarrier();
    var largest = share;
    for (var lane = 0u; lane < THREADS; lane++) {
        largest = max(largest, shares[lane].x);
    }
    return largest;
}

// Returns e^x for x ≤ 0, and exactly 0 for an x that stands for minus infinity.
fn exp_or_zero(x: f32) -> f32 {
    return select(exp(x), 0.0, x < -50.0);
}

fn exp_or_zero4(x: vec4<f32>) -> vec4<f32> {
    return select(exp(x), vec4(0.0), x < vec4(-50.0));
}

fn max4(v: vec4<f32>) -> f32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}
