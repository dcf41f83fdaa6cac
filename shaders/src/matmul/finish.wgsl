// Does the rest of `matmul.wgsl`'s job for a product that tensor cores have left in `out`.

@group(0) @binding(4) var<uniform> params: Params;

fn sum_columns(part: u32, quad: u32) {
    var sum = vec4(0.0);
    for (var row = part * params.part; row < min(params.inner, (part + 1u) * params.part); row++) {
        sum += right[params.right.offset + row * params.quads + quad];
    }
    out[(part * params.part_rows + params.rows) * params.quads + quad] = sum;
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    let row = at / params.quads;
    let quad = at % params.quads;
    if params.left.transposed == 0u {
        if row < params.rows {
            store(params.first_row, row, quad, out[params.first_row * params.quads + at]);
        }
    } else if row * params.part < params.inner {
        sum_columns(row, quad);
    }
}
