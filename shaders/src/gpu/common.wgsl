// Put before every shader.

const THREADS = 64u;
// Stands in for minus infinity, which WGSL does not promise to keep.
const LOWEST = -1.0e30;

// Special tokens, as in `token.rs`.
const NONE = 0u;
const END = 2u;
const FIRST_WORD = 4u;

struct Place { @builtin(workgroup_id) group: vec3<u32> }

// A long launch is cut into several dispatches. Every shader's `Params` ends with where this starts.
fn group_index(place: Place) -> u32 {
    return params.first_group + place.group.x;
}

// `Key::with` of `random.rs`, on four values at once.
fn key_with(key: u32, values: vec4<u32>) -> vec4<u32> {
    var x = key + values * 0x9e3779b9u;
    x = (x ^ (x >> vec4(16u))) * 0x7feb352du;
    x = (x ^ (x >> vec4(15u))) * 0x846ca68bu;
    return x ^ (x >> vec4(16u));
}

// The four indices that make up a vector of four.
fn indices(quad: u32) -> vec4<u32> {
    return 4u * quad + vec4(0u, 1u, 2u, 3u);
}

fn total(v: vec4<f32>) -> f32 {
    return (v.x + v.y) + (v.z + v.w);
}

struct Dropout { site: u32, threshold: u32, scale: f32, unused: u32 }

// What dropout multiplies four features of a row by.
fn kept(dropout: Dropout, row_key: u32, quad: u32) -> vec4<f32> {
    let draws = key_with(key_with(row_key, vec4(dropout.site)).x, indices(quad));
    return select(vec4(dropout.scale), vec4(0.0), draws < vec4(dropout.threshold));
}

var<workgroup> shares: array<vec4<f32>, THREADS>;

// The sum of `share` over each run of `lanes` neighbouring threads, in a fixed order.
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

// The largest `share` of the workgroup.
fn largest_share(thread: u32, share: f32) -> f32 {
    workgroupBarrier();
    shares[thread] = vec4(share);
    workgroupBarrier();
    var largest = share;
    for (var lane = 0u; lane < THREADS; lane++) {
        largest = max(largest, shares[lane].x);
    }
    return largest;
}

// e^x for x ≤ 0, and exactly 0 for an x that stands for minus infinity.
fn power(x: f32) -> f32 {
    return select(exp(x), 0.0, x < -50.0);
}

fn powers(x: vec4<f32>) -> vec4<f32> {
    return select(exp(x), vec4(0.0), x < vec4(-50.0));
}

fn largest_of(v: vec4<f32>) -> f32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}
