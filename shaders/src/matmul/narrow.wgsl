// In a narrow layer a launch costs more than the arithmetic. So the product applies the norm before
// it, or takes the gradient back through the dropout after it, while it stages that operand.

// The mean of each of the tile's rows, and 1 over its standard deviation.
var<workgroup> moments: array<vec2<f32>, TILE>;

fn measure_rows(place: Place, thread: u32) {
    if params.normalises == 0u {
        return;
    }
    let lanes = THREADS / TILE;
    let quads = place.product.left.quads;
    let row = 4u * place.row_quad + thread / lanes;
    let first = min(row, place.product.rows - 1u) * quads;
    var sum = vec4(0.0);
    for (var quad = thread % lanes; quad < quads; quad += lanes) {
        sum += incoming[first + quad];
    }
    let mean = sum4(sum_lanes(thread, lanes, sum)) / f32(4u * quads);
    var squares = vec4(0.0);
    for (var quad = thread % lanes; quad < quads; quad += lanes) {
        let centred = incoming[first + quad] - mean;
        squares += centred * centred;
    }
    let scale = inverseSqrt(sum4(sum_lanes(thread, lanes, squares)) / f32(4u * quads) + params.epsilon);
    if thread % lanes == 0u {
        moments[thread / lanes] = vec2(mean, scale);
        if place.column_quad == 0u && row < place.product.rows {
            side_out[row] = vec4(mean, scale, 0.0, 0.0);
        }
    }
    workgroupBarrier();
}

// The tiles of the first column also keep the normalised input for the backward pass.
fn normalise(place: Place, block: Block, start: vec2<u32>, fetched: mat4x4<f32>) -> mat4x4<f32> {
    let quad = min(start.y, block.operand.quads - 1u);
    let gain = weights[params.gain_offset + quad];
    let shift = weights[params.shift_offset + quad];
    var values = fetched;
    for (var n = 0u; n < 4u; n++) { // Unrolled.
        let of_row = moments[4u * block.quad + n];
        values[n] = (values[n] - of_row.x) * of_row.y * gain + shift;
        if place.column_quad == 0u && start.x + n < block.operand.rows && start.y == quad {
            kept[(start.x + n) * block.operand.quads + quad] = values[n];
        }
    }
    return values;
}

fn change_operand(place: Place, block: Block, start: vec2<u32>, fetched: mat4x4<f32>) -> mat4x4<f32> {
    let is_incoming = block.operand.form / 2u == INCOMING;
    if is_incoming && params.normalises == 1u {
        return normalise(place, block, start, fetched);
    }
    if is_incoming && params.gradient_groups > 0u {
        let rows = min(start.x + vec4(0u, 1u, 2u, 3u), vec4(block.operand.rows - 1u));
        return drop_features(fetched, rows, start.y);
    }
    return fetched;
}

// A small tile has more threads than values, so SLICES of them share each slab's terms.
fn sum_slices(thread: u32, share: vec4<f32>) -> vec4<f32> {
    if SLICES == 1u {
        return share;
    }
    let lanes = THREADS / SLICES;
    return sum_lanes(thread % lanes * SLICES + thread / lanes, SLICES, share);
}
