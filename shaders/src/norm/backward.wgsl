// One dispatch makes all three gradients: the first workgroups sum columns for the gain and the
// bias, and the rest take rows of the input's.

@group(0) @binding(4) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> gradient: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> addend: array<vec4<f32>>;
@group(0) @binding(7) var<uniform> params: Params;

const COLUMN_QUADS = 2u;
const COLUMN_LANES = THREADS / COLUMN_QUADS;

fn normalised(row: u32, quad: u32) -> vec4<f32> {
    return (x[row * params.quads + quad] - moments[row].x) * moments[row].y;
}

fn scaled_upstream(row: u32, quad: u32) -> vec4<f32> {
    return upstream[row * params.quads + quad] * weights[params.gain + quad];
}

fn sum_columns(group: u32, thread: u32) {
    let quad = group * COLUMN_QUADS + thread % COLUMN_QUADS;
    let lane = thread / COLUMN_QUADS;
    let rows = select(0u, params.rows, quad < params.quads);
    var gain = vec4(0.0);
    var bias = vec4(0.0);
    // Several rows at a time let their loads overlap.
    for (var first = lane; first < rows; first += 4u * COLUMN_LANES) {
        for (var n = 0u; n < 4u; n++) { // Unrolled.
            let row = min(first + n * COLUMN_LANES, rows - 1u);
            let value = select(vec4(0.0), upstream[row * params.quads + quad], first + n * COLUMN_LANES < rows);
            gain += value * normalised(row, quad);
            bias += value;
        }
    }
    let slot = thread % COLUMN_QUADS * COLUMN_LANES + lane;
    gain = sum_lanes(slot, COLUMN_LANES, gain);
    bias = sum_lanes(slot, COLUMN_LANES, bias);
    if lane == 0u && quad < params.quads {
        gradient[params.gain + quad] += gain;
        if params.has_bias == 1u {
            gradient[params.bias + quad] += bias;
        }
    }
}

fn input_rows(group: u32, thread: u32) {
    let row = group * ROWS + thread / LANES;
    let quads = select(0u, params.quads, row < params.rows);
    var sum = vec4(0.0);
    var along = vec4(0.0);
    for (var quad = thread % LANES; quad < quads; quad += LANES) {
        sum += scaled_upstream(row, quad);
        along += scaled_upstream(row, quad) * normalised(row, quad);
    }
    let shift = row_mean(thread, with_a_bias(sum));
    let stretch = row_mean(thread, along);
    for (var quad = thread % LANES; quad < quads; quad += LANES) {
        let centred = scaled_upstream(row, quad) - shift - normalised(row, quad) * stretch;
        var value = centred * moments[row].y;
        if params.has_addend == 1u {
            value += addend[row * params.quads + quad];
        }
        out[row * params.quads + quad] = value;
    }
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group);
    let column_groups = (params.quads + COLUMN_QUADS - 1u) / COLUMN_QUADS;
    if index < column_groups {
        sum_columns(index, thread);
    } else {
        input_rows(index - column_groups, thread);
    }
}
