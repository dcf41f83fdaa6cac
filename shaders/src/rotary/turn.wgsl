// Each thread makes one pair of features. `Rotation::sources` says which heads it comes from.

@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> turns: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<uniform> params: Params;

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group) * THREADS + thread;
    let pair = index % params.pairs;
    let head = index / params.pairs % params.heads_out;
    let row = index / params.pairs / params.heads_out;
    if row >= params.rows {
        return;
    }
    var first = head;
    var count = 1u;
    if head >= params.heads && params.backward == 1u {
        first = params.heads + (head - params.heads) * params.group;
        count = params.group;
    } else if head >= params.heads {
        first = params.heads + (head - params.heads) / params.group;
    }

    let size = 2u * params.pairs;
    var sum = vec2(0.0);
    for (var source = first; source < first + count; source++) {
        let at = (row * params.heads_in + source) * size + pair;
        sum += vec2(x[at], x[at + params.pairs]);
    }
    if max(head, first) < 2u * params.heads {
        let sine = turns[row * size + params.pairs + pair] * select(1.0, -1.0, params.backward == 1u);
        sum = sum * turns[row * size + pair] + vec2(-sum.y, sum.x) * sine;
    }
    let at = (row * params.heads_out + head) * size + pair;
    out[at] = sum.x;
    out[at + params.pairs] = sum.y;
}
