// The walk along a sum, for a GPU's ordinary arithmetic. An operand is transposed as it is staged
// where that is needed, so `registers.wgsl` sees every product alike.

// A thread stages a block of 4 × 4 values, and each operand's slab has this many.
const BLOCKS = TILE_QUADS * DEPTH / 4u;

// The block that one thread stages, in every slab.
struct Block { operand: OperandParams, is_right: bool, terms_along_rows: bool, quad: u32, term: u32, first_quad: u32 }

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

// No load depends on a test, so all four are under way at once.
fn fetch(operand: OperandParams, first: u32) -> mat4x4<f32> {
    let at = min(first + operand.quads * vec4(0u, 1u, 2u, 3u), vec4(last_quad(operand)));
    var values: mat4x4<f32>;
    if operand.form / 2u == WEIGHTS {
        values = mat4x4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
    } else if operand.form / 2u == INCOMING {
        values = mat4x4(incoming[at.x], incoming[at.y], incoming[at.z], incoming[at.w]);
    } else {
        values = mat4x4(kept[at.x], kept[at.y], kept[at.z], kept[at.w]);
    }
    return values;
}

// Terms from `end` on are staged as zeros.
fn stage(place: Place, block: Block, first_term: u32, end: u32, fetched: mat4x4<f32>) {
    var values = change_operand(place, block, corner(block, first_term), fetched);
    if block.terms_along_rows {
        values = transpose(values);
    }
    let line = select(0u, DEPTH, block.is_right) + block.term;
    for (var n = 0u; n < 4u; n++) { // Unrolled.
        put(line + n, block.quad, vec4<Real>(select(vec4(0.0), values[n], first_term + block.term + n < end)));
    }
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let place = place_of(group_index(group));
    let block = block_of(place, thread);
    let stages = THREADS == 2u * BLOCKS || thread < 2u * BLOCKS;
    let terms = terms_of(place);
    measure_rows(place, thread);

    let lane = thread % (THREADS / SLICES);
    let slice = thread / (THREADS / SLICES);
    let sums_a_column = sums_columns(place) && lane < TILE_QUADS;
    var column_sums = vec4(0.0);

    let start = corner(block, terms.x);
    let stride = select(DEPTH * block.operand.quads, DEPTH / 4u, block.terms_along_rows);
    var next = block.operand.offset + start.x * block.operand.quads + start.y;

    // Each round fetches a slab, multiplies the one before it meanwhile, and then stages it.
    for (var first_term = terms.x; ; first_term += DEPTH) {
        // A test here would make AMD's compiler wait for the loads at once.
        let fetched = fetch(block.operand, next);
        next += stride;
        if first_term > terms.x {
            multiply_slabs(thread);
            for (var term = slice; sums_a_column && term < DEPTH; term += SLICES) {
                column_sums += vec4<f32>(staged(DEPTH + term, lane));
            }
        }
        if first_term >= terms.y {
            break;
        }
        workgroupBarrier();
        if stages {
            stage(place, block, first_term, terms.y, fetched);
        }
        workgroupBarrier();
    }

    store_tile(place, thread);
    if sums_columns(place) {
        store_column_sums(place, thread, sum_slices(thread, column_sums));
    }
}
