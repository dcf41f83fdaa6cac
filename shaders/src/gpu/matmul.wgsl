// out = left × right. A workgroup of SIDE² threads makes one square tile, 8 × 8 values a thread in
// registers, from slabs of both operands that it stages in workgroup memory.
//
// A long sum is cut into parts, and each part's product is followed by one more row. With `left`
// transposed this is a weight gradient, and that row holds the column sums of `right`. Transposes
// matter only while staging, so they are parameters, and one compiled shader serves every product.

// A stored matrix. Offsets and widths count vectors of four.
struct Stored { offset: u32, rows: u32, quads: u32, transposed: u32 }

struct Params {
    dropout: Dropout,
    left: Stored,
    right: Stored,
    rows: u32, quads: u32, inner: u32, part: u32,
    tiles_down: u32, tiles_across: u32,
    first_row: u32, has_bias: u32, bias_offset: u32, relu: u32, extra_use: u32,
    first_group: u32,
}

const ADD = 1u;
const GATE = 2u;

@group(0) @binding(0) var<storage, read_write> left: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> right: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> row_keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> extra: array<vec4<f32>>;
@group(0) @binding(5) var<uniform> params: Params;

const TILE_QUADS = 2u * SIDE;
// Steps of the sum in one slab: as many as give each thread one block to stage.
const DEPTH = SIDE;
// Blocks of 4 × 4 in one operand's slab.
const BLOCKS = TILE_QUADS * DEPTH / 4u;

// Both slabs, the left one first, each as [step][quad of the tile].
var<workgroup> slabs: array<vec4<f32>, 2u * DEPTH * TILE_QUADS>;

fn fetch(is_right: bool, row: u32, quad: u32) -> vec4<f32> {
    if is_right {
        if row < params.right.rows && quad < params.right.quads {
            return right[params.right.offset + row * params.right.quads + quad];
        }
    } else if row < params.left.rows && quad < params.left.quads {
        return left[params.left.offset + row * params.left.quads + quad];
    }
    return vec4(0.0);
}

// Copies one 4 × 4 block into a slab. Neighbouring threads read neighbouring memory either way.
fn stage(is_right: bool, block: u32, tile_quad: u32, first_step: u32) {
    let steps_along_rows = select(params.left.transposed == 0u, params.right.transposed == 1u, is_right);
    let quad = select(block % TILE_QUADS, block / (DEPTH / 4u), steps_along_rows);
    let step = 4u * select(block / TILE_QUADS, block % (DEPTH / 4u), steps_along_rows);
    let row = select(first_step + step, 4u * (tile_quad + quad), steps_along_rows);
    let column = select(tile_quad + quad, (first_step + step) / 4u, steps_along_rows);
    var values = mat4x4(
        fetch(is_right, row, column), fetch(is_right, row + 1u, column),
        fetch(is_right, row + 2u, column), fetch(is_right, row + 3u, column),
    );
    if steps_along_rows {
        values = transpose(values);
    }
    let at = (select(0u, DEPTH, is_right) + step) * TILE_QUADS + quad;
    slabs[at] = values[0];
    slabs[at + TILE_QUADS] = values[1];
    slabs[at + 2u * TILE_QUADS] = values[2];
    slabs[at + 3u * TILE_QUADS] = values[3];
}

fn outer(a: vec4<f32>, b: vec4<f32>) -> mat4x4<f32> {
    return mat4x4(a.x * b, a.y * b, a.z * b, a.w * b);
}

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
        value *= kept(params.dropout, row_keys[row], quad);
    }
    if params.extra_use == ADD {
        value += extra[at];
    } else if params.extra_use == GATE {
        value = select(vec4(0.0), value, extra[at] > vec4(0.0));
    }
    out[at] = value;
}

@compute @workgroup_size(SIDE * SIDE)
fn main(place: Place, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(place);
    let column_quad = index % params.tiles_across * TILE_QUADS;
    let row_quad = index / params.tiles_across % params.tiles_down * TILE_QUADS;
    let part = index / (params.tiles_across * params.tiles_down);
    let x = thread % SIDE;
    let y = thread / SIDE;

    // A thread's rows and columns are two runs of four, half a tile apart, which keeps a
    // workgroup's reads of a slab on distinct banks.
    var top_left = mat4x4<f32>();
    var top_right = mat4x4<f32>();
    var bottom_left = mat4x4<f32>();
    var bottom_right = mat4x4<f32>();
    let sums_columns = params.left.transposed == 1u && row_quad == 0u && thread < TILE_QUADS;
    var column_sums = vec4(0.0);

    let end = min(params.inner, (part + 1u) * params.part);
    for (var first_step = part * params.part; first_step < end; first_step += DEPTH) {
        let is_right = thread >= BLOCKS;
        stage(is_right, thread % BLOCKS, select(row_quad, column_quad, is_right), first_step);
        workgroupBarrier();
        for (var step = 0u; step < DEPTH; step++) {
            let top = slabs[step * TILE_QUADS + y];
            let bottom = slabs[step * TILE_QUADS + SIDE + y];
            let near = slabs[(DEPTH + step) * TILE_QUADS + x];
            let far = slabs[(DEPTH + step) * TILE_QUADS + SIDE + x];
            top_left += outer(top, near);
            top_right += outer(top, far);
            bottom_left += outer(bottom, near);
            bottom_right += outer(bottom, far);
        }
        for (var step = 0u; sums_columns && step < DEPTH; step++) {
            column_sums += slabs[(DEPTH + step) * TILE_QUADS + thread];
        }
        workgroupBarrier();
    }

    let first_row = params.first_row + part * (params.rows + 1u);
    var corners = array(top_left, top_right, bottom_left, bottom_right);
    for (var i = 0u; i < 16u; i++) {
        let row = 4u * (row_quad + i / 8u * SIDE + y) + i % 4u;
        store(first_row, row, column_quad + i / 4u % 2u * SIDE + x, corners[i / 4u][i % 4u]);
    }
    if sums_columns && column_quad + thread < params.quads {
        out[(first_row + params.rows) * params.quads + column_quad + thread] = column_sums;
    }
}
