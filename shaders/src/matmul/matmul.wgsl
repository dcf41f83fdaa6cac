// out = left × right. A workgroup of SIDE² threads makes one square tile, 8 × 8 values a thread in
// registers, from slabs of both operands that it stages in workgroup memory.
//
// Transposes matter only while staging, so they are parameters, and one compiled shader serves every
// product.

@group(0) @binding(4) var<storage, read_write> left: array<vec4<f32>>;
@group(0) @binding(5) var<uniform> params: Params;

const TILE_QUADS = 2u * SIDE;
// Steps of the sum in one slab: as many as give each thread one block to stage.
const DEPTH = SIDE;
// Blocks of 4 × 4 in one operand's slab.
const BLOCKS = TILE_QUADS * DEPTH / 4u;

// Both slabs, the left one first, each as [step][quad of the tile].
var<workgroup> slabs: array<vec4<Real>, 2u * DEPTH * TILE_QUADS>;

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
    slabs[at] = vec4<Real>(values[0]);
    slabs[at + TILE_QUADS] = vec4<Real>(values[1]);
    slabs[at + 2u * TILE_QUADS] = vec4<Real>(values[2]);
    slabs[at + 3u * TILE_QUADS] = vec4<Real>(values[3]);
}

fn outer(a: vec4<Real>, b: vec4<Real>) -> mat4x4<Real> {
    return mat4x4(a.x * b, a.y * b, a.z * b, a.w * b);
}

// In f16 each slab is summed apart, from zero, and only those short sums are rounded to f16.
fn begin_slab(sum: mat4x4<f32>) -> mat4x4<Real> {
    if HALF {
        return mat4x4<Real>();
    }
    return mat4x4<Real>(sum);
}

fn end_slab(sum: mat4x4<f32>, slab: mat4x4<Real>) -> mat4x4<f32> {
    if HALF {
        return sum + mat4x4<f32>(slab);
    }
    return mat4x4<f32>(slab);
}

@compute @workgroup_size(SIDE * SIDE)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(group);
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
        var slab_top_left = begin_slab(top_left);
        var slab_top_right = begin_slab(top_right);
        var slab_bottom_left = begin_slab(bottom_left);
        var slab_bottom_right = begin_slab(bottom_right);
        for (var step = 0u; step < DEPTH; step++) {
            let top = slabs[step * TILE_QUADS + y];
            let bottom = slabs[step * TILE_QUADS + SIDE + y];
            let near = slabs[(DEPTH + step) * TILE_QUADS + x];
            let far = slabs[(DEPTH + step) * TILE_QUADS + SIDE + x];
            slab_top_left += outer(top, near);
            slab_top_right += outer(top, far);
            slab_bottom_left += outer(bottom, near);
            slab_bottom_right += outer(bottom, far);
        }
        top_left = end_slab(top_left, slab_top_left);
        top_right = end_slab(top_right, slab_top_right);
        bottom_left = end_slab(bottom_left, slab_bottom_left);
        bottom_right = end_slab(bottom_right, slab_bottom_right);
        for (var step = 0u; sums_columns && step < DEPTH; step++) {
            column_sums += vec4<f32>(slabs[(DEPTH + step) * TILE_QUADS + thread]);
        }
        workgroupBarrier();
    }

    let first_row = params.first_row + part * params.part_rows;
    var corners = array(top_left, top_right, bottom_left, bottom_right);
    for (var i = 0u; i < 16u; i++) {
        let row = 4u * (row_quad + i / 8u * SIDE + y) + i % 4u;
        store(first_row, row, column_quad + i / 4u % 2u * SIDE + x, corners[i / 4u][i % 4u]);
    }
    if sums_columns && column_quad + thread < params.quads {
        out[(first_row + params.rows) * params.quads + column_quad + thread] = column_sums;
    }
}
