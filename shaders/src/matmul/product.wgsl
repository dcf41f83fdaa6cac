// The shaders of a matrix product share these bindings, and `store`, which applies the epilogue.
//
// A long sum is cut into parts, `part_rows` apart in `out`. With `left` transposed the product is a
// weight gradient, and the row after each part's holds the column sums of `right`.

const ADD = 1u;
const GATE = 2u;

@group(0) @binding(0) var<storage, read_write> right: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> row_keys: array<u32>;
@group(0) @binding(3) var<storage, read_write> extra: array<vec4<f32>>;

fn store(first_row: u32, row: u32, quad: u32, sum: vec4<f32>) {
    if row >= params.rows || quad >= params.quads {
        return;
    }
    let at = (first_row + row) * params.quads + quad;
    var value = sum;
    if params.has_bias == 1u {
        value += right[params.bias_offset + quad];
    }
    if params.relu == 1u {
        value = max(value, vec4(0.0));
    }
    if params.dropout.threshold > 0u {
        value *= dropout_factors(params.dropout, row_keys[row], quad);
    }
    if params.extra_use == ADD {
        value += extra[at];
    } else if params.extra_use == GATE {
        value = select(vec4(0.0), value, extra[at] > vec4(0.0));
    }
    out[at] = value;
}
