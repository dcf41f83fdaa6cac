// A workgroup makes one square tile of a matrix product. It walks along the sum a slab at a time:
// DEPTH terms of both operands, which it stages in workgroup memory while it fetches the next.
//
// One dispatch holds a layer's forward product, or both of its backward ones. Transposes matter
// only while staging, so they are parameters. The files that follow this one supply the slabs and
// the arithmetic, and what is fused into a narrow layer.

// These are the values of `Source` in `operand.rs`.
const WEIGHTS = 0u;
const INCOMING = 1u;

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
// A thread stages a block of 4 × 4 values, and each operand's slab has this many.
const BLOCKS = TILE_QUADS * DEPTH / 4u;

// One workgroup's tile, and which part of the product's sum it takes.
struct Place { product: ProductParams, is_gradient: bool, row_quad: u32, column_quad: u32, part: u32 }

// The block that one thread stages, in every slab.
struct Block { operand: OperandParams, is_right: bool, terms_along_rows: bool, quad: u32, term: u32, first_quad: u32 }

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

// Neighbouring threads read neighbouring memory, whichever way the operand lies.
fn block_of(place: Place, thread: u32) -> Block {
    let is_right = thread >= BLOCKS;
    var operand = place.product.left;
    if is_right {
        operand = place.product.right;
    }
    let terms_along_rows = is_right == (operand.form % 2u == 1u);
    let n = thread % BLOCKS;
    let quad = select(n, n / 2u, terms_along_rows) % TILE_QUADS;
    let term = 4u * select(n / TILE_QUADS, n % 2u + n / (2u * TILE_QUADS) * 2u, terms_along_rows);
    return Block(operand, is_right, terms_along_rows, quad, term, select(place.row_quad, place.column_quad, is_right));
}

// Returns the block's first row in its operand, and its quad in that row.
fn corner(block: Block, first_term: u32) -> vec2<u32> {
    let term = first_term + block.term;
    let quad = block.first_quad + block.quad;
    return select(vec2(term, quad), vec2(4u * quad, term / 4u), block.terms_along_rows);
}

// No load depends on a test, so all four are under way at once. Past an edge they repeat the last row or quad.
fn fetch(block: Block, first_term: u32) -> mat4x4<f32> {
    let start = corner(block, first_term);
    let rows = min(start.x + vec4(0u, 1u, 2u, 3u), vec4(block.operand.rows - 1u));
    let at = block.operand.offset + rows * block.operand.quads + min(start.y, block.operand.quads - 1u);
    var values: mat4x4<f32>;
    if block.operand.form / 2u == WEIGHTS {
        values = mat4x4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
    } else if block.operand.form / 2u == INCOMING {
        values = mat4x4(incoming[at.x], incoming[at.y], incoming[at.z], incoming[at.w]);
    } else {
        values = mat4x4(kept[at.x], kept[at.y], kept[at.z], kept[at.w]);
    }
    return values;
}

fn stage(place: Place, block: Block, first_term: u32, fetched: mat4x4<f32>) {
    let start = corner(block, first_term);
    let rows = select(0u, block.operand.rows, start.y < block.operand.quads);
    let changed = change_operand(place, block, start, fetched);
    var values = mat4x4(
        select(vec4(0.0), changed[0], start.x < rows), select(vec4(0.0), changed[1], start.x + 1u < rows),
        select(vec4(0.0), changed[2], start.x + 2u < rows), select(vec4(0.0), changed[3], start.x + 3u < rows),
    );
    if block.terms_along_rows {
        values = transpose(values);
    }
    let line = select(0u, DEPTH, block.is_right) + block.term;
    put(line, block.quad, vec4<Real>(values[0]));
    put(line + 1u, block.quad, vec4<Real>(values[1]));
    put(line + 2u, block.quad, vec4<Real>(values[2]));
    put(line + 3u, block.quad, vec4<Real>(values[3]));
}

fn add_to_gradient(product: ProductParams, at: u32, sum: vec4<f32>) {
    var value = sum;
    if product.adds == 1u {
        value += side_out[at];
    }
    side_out[at] = value;
}

// Writes the quad at `row` and `quad` of the tile.
fn store(place: Place, tile_row: u32, tile_quad: u32, sum: vec4<f32>) {
    let row = 4u * place.row_quad + tile_row;
    let quad = place.column_quad + tile_quad;
    if row >= place.product.rows || quad >= place.product.quads {
        return;
    }
    let at = place.product.offset + place.part * place.product.part_stride + row * place.product.quads + quad;
    if place.is_gradient {
        add_to_gradient(place.product, at, sum);
        return;
    }
    var value = sum;
    if params.has_bias == 1u {
        value += weights[params.bias_offset + quad];
    }
    if params.relu == 1u {
        value = max(value, vec4(0.0));
    }
    if params.gates == 1u {
        value = select(vec4(0.0), value, kept[at] > vec4(0.0));
    }
    if params.gradient_groups == 0u && params.dropout.threshold > 0u {
        value *= dropout_factors(params.dropout, row_keys[row], quad);
    }
    if params.has_addend == 1u {
        value += addend[at];
    }
    out[at] = value;
}

fn make_tile(group: Workgroup, thread: u32) {
    let place = place_of(group_index(group));
    let block = block_of(place, thread);
    let stages = THREADS == 2u * BLOCKS || thread < 2u * BLOCKS;
    let begin = place.part * place.product.part;
    let end = min(place.product.inner, begin + place.product.part);
    measure_rows(place, thread);

    // The bias's gradient is the sum down each column of the right operand.
    let has_bias = place.is_gradient && place.product.has_bias == 1u && place.row_quad == 0u;
    let lane = thread % (THREADS / SLICES);
    let slice = thread / (THREADS / SLICES);
    let sums_a_column = has_bias && lane < TILE_QUADS;
    var column_sums = vec4(0.0);

    // Each round fetches a slab, multiplies the one before it meanwhile, and then stages it.
    for (var first_term = begin; ; first_term += DEPTH) {
        // A test here would make AMD's compiler wait for the loads at once.
        let fetched = fetch(block, first_term);
        if first_term > begin {
            multiply_slabs(thread);
            for (var term = slice; sums_a_column && term < DEPTH; term += SLICES) {
                column_sums += vec4<f32>(staged(DEPTH + term, lane));
            }
        }
        if first_term >= end {
            break;
        }
        workgroupBarrier();
        if stages {
            stage(place, block, first_term, fetched);
        }
        workgroupBarrier();
    }

    store_tile(place, thread);
    if has_bias {
        let sum = sum_slices(thread, column_sums);
        let quad = place.column_quad + thread;
        if thread < TILE_QUADS && quad < place.product.quads {
            add_to_gradient(place.product, place.product.bias_offset + place.part * place.product.part_stride + quad, sum);
        }
    }
}
