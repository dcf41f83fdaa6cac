// A workgroup makes one square tile of a matrix product. It walks along the sum a slab at a time:
// DEPTH terms of both operands, which it stages in workgroup memory while it fetches the next.
//
// One dispatch holds a layer's forward product, or both of its backward ones. This file finds a
// workgroup's tile, reads operands and writes results. The walk is in `staging.wgsl`, or else in
// `tensor_cores.wgsl`.

// These are the values of `Source` in `operand.rs`.
const WEIGHTS = 0u;
const INCOMING = 1u;
const KEPT = 2u;

@group(0) @binding(0) var<storage, read_write> weights: array<vec4<f32>>;
// This is the layer's input going forward, and its output's gradient going backward.
@group(0) @binding(1) var<storage, read_write> incoming: array<vec4<f32>>;
// This is the input that the forward pass keeps for the backward pass.
@group(0) @binding(2) var<storage, read_write> kept: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> out: array<vec4<f32>>;
// This takes the norm's moments going forward, and the weight's gradient going backward.
@group(0) @binding(4) var<storage, read_write> side_out: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> addend: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> row_keys: array<u32>;
@group(0) @binding(7) var<uniform> params: Params;

const TILE_QUADS = TILE / 4u;

// One workgroup's tile, and which part of the product's sum it takes.
struct Place { product: ProductParams, is_gradient: bool, row_quad: u32, column_quad: u32, part: u32 }

// The weight gradient's workgroups come first, since theirs are the longer sums.
fn place_of(group: u32) -> Place {
    let is_gradient = group < params.gradient_groups;
    var product = params.result;
    if is_gradient {
        product = params.gradient;
    }
    let index = select(group - params.gradient_groups, group, is_gradient);
    let tile_row = index / product.tiles_across;
    let row_quad = tile_row % product.tiles_down * TILE_QUADS;
    return Place(product, is_gradient, row_quad, index % product.tiles_across * TILE_QUADS, tile_row / product.tiles_down);
}

// Returns the first term of a workgroup's sum, and one past its last.
fn terms_of(place: Place) -> vec2<u32> {
    let first = place.part * place.product.part;
    return vec2(first, min(place.product.inner, first + place.product.part));
}

// A tile at an edge reads on into the next row, and the sums that get those values are not stored.
// This is the operand's last quad, past which it must not read.
fn last_quad(operand: OperandParams) -> u32 {
    return operand.offset + operand.rows * operand.quads - 1u;
}

fn keep_positive(values: mat4x4<f32>, gates: mat4x4<f32>) -> mat4x4<f32> {
    let zero = vec4(0.0);
    return mat4x4(
        select(zero, values[0], gates[0] > zero), select(zero, values[1], gates[1] > zero),
        select(zero, values[2], gates[2] > zero), select(zero, values[3], gates[3] > zero),
    );
}

// Writes the block of 4 × 4 values at `row` and `quad` of the tile. Its loads come before its stores, so
// that they overlap. Rows past the edge repeat the last one, and are written before it.
fn store(place: Place, tile_row: u32, tile_quad: u32, sums: mat4x4<f32>) {
    let row = 4u * place.row_quad + tile_row;
    let quad = place.column_quad + tile_quad;
    if row >= place.product.rows || quad >= place.product.quads {
        return;
    }
    let rows = min(row + vec4(0u, 1u, 2u, 3u), vec4(place.product.rows - 1u));
    let at = place.product.offset + place.part * place.product.part_stride + rows * place.product.stride + quad;
    var values = sums;
    if place.is_gradient {
        if place.product.adds == 1u {
            values += mat4x4(side_out[at.x], side_out[at.y], side_out[at.z], side_out[at.w]);
        }
        side_out[at.w] = values[3];
        side_out[at.z] = values[2];
        side_out[at.y] = values[1];
        side_out[at.x] = values[0];
        return;
    }
    if params.has_bias == 1u {
        let bias = weights[params.bias_offset + quad];
        values += mat4x4(bias, bias, bias, bias);
    }
    if params.relu == 1u {
        values = keep_positive(values, values);
    }
    if params.gates == 1u {
        values = keep_positive(values, mat4x4(kept[at.x], kept[at.y], kept[at.z], kept[at.w]));
    }
    if params.gradient_groups == 0u {
        values = drop_features(values, rows, quad);
    }
    if params.has_addend == 1u {
        values += mat4x4(addend[at.x], addend[at.y], addend[at.z], addend[at.w]);
    }
    out[at.w] = values[3];
    out[at.z] = values[2];
    out[at.y] = values[1];
    out[at.x] = values[0];
}

// The bias's gradient is the sum down each column of the right operand. The top tiles make it.
fn sums_columns(place: Place) -> bool {
    return place.is_gradient && place.product.has_bias == 1u && place.row_quad == 0u;
}

fn store_column_sums(place: Place, tile_quad: u32, sums: vec4<f32>) {
    let quad = place.column_quad + tile_quad;
    let at = place.product.bias_offset + place.part * place.product.part_stride + quad;
    if tile_quad < TILE_QUADS && quad < place.product.quads {
        var value = sums;
        if place.product.adds == 1u {
            value += side_out[at];
        }
        side_out[at] = value;
    }
}
