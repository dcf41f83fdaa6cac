// Each thread adds up one quad of the rows in a list, in the list's order.

@group(0) @binding(0) var<storage, read_write> first: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> second: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> lists: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(4) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    let row = at / params.width;
    if row >= params.rows {
        return;
    }
    // Before `to` this wraps around, and is then past `count` as well.
    let quad = at % params.width - params.to;
    var sum = vec4(0.0);
    for (var place = lists[row]; quad < params.count && place < lists[row + 1u]; place++) {
        let taken = lists[place];
        if taken < params.first_rows {
            sum += first[taken * params.stride + params.source + quad];
        } else {
            sum += second[(taken - params.first_rows) * params.stride + params.source + quad];
        }
    }
    out[at] = sum;
}
