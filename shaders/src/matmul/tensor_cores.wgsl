// The walk along a sum, for tensor cores. The threads of a subgroup multiply a fragment of
// FRAGMENT × FRAGMENT values together, in f16 with sums in f32.
//
// A slab is staged as it lies in its operand, since tensor cores can read a fragment either way.

// The tile is shared among SUBGROUPS, which stand in two rows. Each has DOWN × ACROSS fragments,
// and a slab is ALONG fragments deep.
const ABREAST = SUBGROUPS / 2u;
const FRAGMENT_QUADS = FRAGMENT / 4u;
// Each line of workgroup memory is this many quads longer, which puts its neighbours on other banks.
const PADDING = 2u;
const SLAB_QUADS = max(TILE * (DEPTH / 4u + PADDING), DEPTH * (TILE_QUADS + PADDING));
const STRIP_PITCH = TILE_QUADS + PADDING;

// The left operand's slab, and then the right's.
var<workgroup> slabs: array<vec4<f16>, 2u * SLAB_QUADS>;
// A strip of fragments from each row of subgroups, on its way out.
var<workgroup> strips: array<vec4<f32>, 2u * FRAGMENT * STRIP_PITCH>;

var<private> sums: array<SumFragment, DOWN * ACROSS>;

// An operand's slab, as one thread sees it. Its lines hold `quads` each, and it starts at `start` among the
// slabs. The thread stages one quad in each of LOADS lines, and the first of them is `first` in the operand.
struct Slab { operand: OperandParams, source: u32, terms_along_rows: bool, quads: u32, start: u32, first: u32 }

alias Fetched = array<vec4<f32>, LOADS>;

fn slab_of(operand: OperandParams, source: u32, terms_along_rows: bool, tile_quad: u32, start: u32, thread: u32) -> Slab {
    let quads = select(TILE_QUADS, DEPTH / 4u, terms_along_rows);
    let corner = select(tile_quad, 4u * tile_quad * operand.quads, terms_along_rows);
    let first = operand.offset + corner + thread / quads * operand.quads + thread % quads;
    return Slab(operand, source, terms_along_rows, quads, start, first);
}

fn fetch(slab: Slab, first_term: u32) -> Fetched {
    let first = slab.first + select(first_term * slab.operand.quads, first_term / 4u, slab.terms_along_rows);
    var fetched: Fetched;
    for (var n = 0u; n < LOADS; n++) { // Unrolled.
        let at = min(first + n * (THREADS / slab.quads) * slab.operand.quads, last_quad(slab.operand));
        if slab.source == WEIGHTS {
            fetched[n] = weights[at];
        } else if slab.source == INCOMING {
            fetched[n] = incoming[at];
        } else {
            fetched[n] = kept[at];
        }
    }
    return fetched;
}

// Stages the first `terms` of a slab, and zeros for the rest. Returns the sum of this thread's quads.
fn stage(slab: Slab, terms: u32, thread: u32, fetched: Fetched) -> vec4<f32> {
    var sum = vec4(0.0);
    for (var n = 0u; n < LOADS; n++) { // Unrolled.
        let line = thread / slab.quads + n * (THREADS / slab.quads);
        let term = select(line, 4u * (thread % slab.quads), slab.terms_along_rows);
        let values = select(vec4(0.0), fetched[n], term < terms);
        slabs[slab.start + line * (slab.quads + PADDING) + thread % slab.quads] = vec4<f16>(values);
        sum += values;
    }
    return sum;
}

// Returns where a fragment starts. `along` counts fragments along the sum, and `across` the other way.
fn fragment_at(slab: Slab, along: u32, across: u32) -> u32 {
    let corner = select(vec2(along, across), vec2(across, along), slab.terms_along_rows);
    return slab.start + corner.x * FRAGMENT * (slab.quads + PADDING) + corner.y * FRAGMENT_QUADS;
}

// naga allows a fragment to be loaded under a test only from within another function.
fn left_by_rows(at: u32, pitch: u32) -> LeftFragment { return coopLoadT<LeftFragment>(&slabs[at], pitch); }
fn left_by_columns(at: u32, pitch: u32) -> LeftFragment { return coopLoad<LeftFragment>(&slabs[at], pitch); }
fn right_by_rows(at: u32, pitch: u32) -> RightFragment { return coopLoadT<RightFragment>(&slabs[at], pitch); }
fn right_by_columns(at: u32, pitch: u32) -> RightFragment { return coopLoad<RightFragment>(&slabs[at], pitch); }

fn left_fragment(slab: Slab, at: u32) -> LeftFragment {
    if slab.terms_along_rows {
        return left_by_rows(at, slab.quads + PADDING);
    }
    return left_by_columns(at, slab.quads + PADDING);
}

fn right_fragment(slab: Slab, at: u32) -> RightFragment {
    if slab.terms_along_rows {
        return right_by_columns(at, slab.quads + PADDING);
    }
    return right_by_rows(at, slab.quads + PADDING);
}

fn multiply_slabs(left: Slab, right: Slab, subgroup: u32) {
    for (var along = 0u; along < ALONG; along++) { // Unrolled.
        var rights: array<RightFragment, ACROSS>;
        for (var across = 0u; across < ACROSS; across++) { // Unrolled.
            rights[across] = right_fragment(right, fragment_at(right, along, subgroup % ABREAST * ACROSS + across));
        }
        for (var down = 0u; down < DOWN; down++) { // Unrolled.
            let fragment = left_fragment(left, fragment_at(left, along, subgroup / ABREAST * DOWN + down));
            for (var across = 0u; across < ACROSS; across++) { // Unrolled.
                sums[down * ACROSS + across] = coopMultiplyAdd(fragment, rights[across], sums[down * ACROSS + across]);
            }
        }
    }
}

// Takes where each operand is and whether it is transposed. Returns this thread's share of the right one's column sums.
fn walk(place: Place, sources: vec2<u32>, transposed: vec2<bool>, thread: u32, subgroup: u32) -> vec4<f32> {
    let left = slab_of(place.product.left, sources.x, !transposed.x, place.row_quad, 0u, thread);
    let right = slab_of(place.product.right, sources.y, transposed.y, place.column_quad, SLAB_QUADS, thread);
    let terms = terms_of(place);
    var column_sums = vec4(0.0);
    var of_left = fetch(left, terms.x);
    var of_right = fetch(right, terms.x);
    for (var first_term = terms.x; first_term < terms.y; first_term += DEPTH) {
        workgroupBarrier();
        stage(left, terms.y - first_term, thread, of_left);
        column_sums += stage(right, terms.y - first_term, thread, of_right);
        of_left = fetch(left, first_term + DEPTH);
        of_right = fetch(right, first_term + DEPTH);
        workgroupBarrier();
        multiply_slabs(left, right, subgroup);
    }
    return column_sums;
}

fn store_tile(place: Place, thread: u32, subgroup: u32) {
    let corner = subgroup / ABREAST * FRAGMENT * STRIP_PITCH + subgroup % ABREAST * ACROSS * FRAGMENT_QUADS;
    for (var down = 0u; down < DOWN; down++) { // Unrolled.
        for (var across = 0u; across < ACROSS; across++) { // Unrolled.
            coopStoreT(sums[down * ACROSS + across], &strips[corner + across * FRAGMENT_QUADS], STRIP_PITCH);
        }
        workgroupBarrier();
        for (var line = 4u * (thread / TILE_QUADS); line < 2u * FRAGMENT; line += 4u * THREADS / TILE_QUADS) {
            let at = (line + vec4(0u, 1u, 2u, 3u)) * STRIP_PITCH + thread % TILE_QUADS;
            let row = (line / FRAGMENT * DOWN + down) * FRAGMENT + line % FRAGMENT;
            store(place, row, thread % TILE_QUADS, mat4x4(strips[at.x], strips[at.y], strips[at.z], strips[at.w]));
        }
        workgroupBarrier();
    }
}

// Where a driver makes its subgroups smaller than it might, the extra ones repeat the others' work.
@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32, @builtin(subgroup_id) id: u32) {
    let place = place_of(group_index(group));
    let subgroup = id % SUBGROUPS;
    // These are the four products that `mod.rs` makes. Each call is compiled for its own.
    if place.product.left.form / 2u == KEPT {
        strips[thread] = walk(place, vec2(KEPT, INCOMING), vec2(true, false), thread, subgroup);
        workgroupBarrier();
        if sums_columns(place) && thread < TILE_QUADS {
            var column_sums = vec4(0.0);
            for (var share = thread; share < THREADS; share += TILE_QUADS) {
                column_sums += strips[share];
            }
            store_column_sums(place, thread, column_sums);
        }
        workgroupBarrier();
    } else if place.is_gradient {
        walk(place, vec2(INCOMING, KEPT), vec2(true, false), thread, subgroup);
    } else if place.product.right.form % 2u == 1u {
        walk(place, vec2(INCOMING, WEIGHTS), vec2(false, true), thread, subgroup);
    } else {
        walk(place, vec2(INCOMING, WEIGHTS), vec2(false, false), thread, subgroup);
    }
    store_tile(place, thread, subgroup);
}
