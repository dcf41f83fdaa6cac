// The threads of a subgroup multiply a fragment of FRAGMENT × FRAGMENT values together, in f16 with
// sums in f32. The tile is shared among SUBGROUPS, which stand two abreast.

const DOWN = TILE / (SUBGROUPS / 2u) / FRAGMENT;
const ACROSS = TILE / 2u / FRAGMENT;
// The padding puts neighbouring lines on different banks.
const PITCH = TILE + 8u;
const FRAGMENT_QUADS = FRAGMENT * FRAGMENT / 4u;

// A line for each term of the left operand's slab, and then one for each of the right's.
var<workgroup> slabs: array<f16, 2u * DEPTH * PITCH>;
// A fragment from each subgroup, on its way out.
var<workgroup> fragments: array<f32, SUBGROUPS * FRAGMENT * FRAGMENT>;

var<private> subgroup: u32;
var<private> sums: array<SumFragment, DOWN * ACROSS>;

fn put(line: u32, quad: u32, values: vec4<f16>) {
    let at = line * PITCH + 4u * quad;
    slabs[at] = values.x;
    slabs[at + 1u] = values.y;
    slabs[at + 2u] = values.z;
    slabs[at + 3u] = values.w;
}

fn staged(line: u32, quad: u32) -> vec4<f16> {
    let at = line * PITCH + 4u * quad;
    return vec4(slabs[at], slabs[at + 1u], slabs[at + 2u], slabs[at + 3u]);
}

// Returns the row and the column in the tile at which a subgroup's n-th fragment starts.
fn fragment_corner(owner: u32, n: u32) -> vec2<u32> {
    return FRAGMENT * vec2(owner / 2u * DOWN + n / ACROSS, owner % 2u * ACROSS + n % ACROSS);
}

fn multiply_slabs(thread: u32) {
    for (var term = 0u; term < DEPTH; term += FRAGMENT) {
        for (var n = 0u; n < DOWN * ACROSS; n++) {
            let start = fragment_corner(subgroup, n);
            let left = coopLoad<LeftFragment>(&slabs[term * PITCH + start.x], PITCH);
            let right = coopLoadT<RightFragment>(&slabs[(DEPTH + term) * PITCH + start.y], PITCH);
            sums[n] = coopMultiplyAdd(left, right, sums[n]);
        }
    }
}

fn store_tile(place: Place, thread: u32) {
    for (var n = 0u; n < DOWN * ACROSS; n++) {
        coopStoreT(sums[n], &fragments[4u * FRAGMENT_QUADS * subgroup], FRAGMENT);
        workgroupBarrier();
        for (var quad = thread; quad < SUBGROUPS * FRAGMENT_QUADS; quad += THREADS) {
            let start = fragment_corner(quad / FRAGMENT_QUADS, n);
            let at = indices(quad);
            let sum = vec4(fragments[at.x], fragments[at.y], fragments[at.z], fragments[at.w]);
            store(place, start.x + at.x / FRAGMENT % FRAGMENT, (start.y + at.x % FRAGMENT) / 4u, sum);
        }
        workgroupBarrier();
    }
}

// Where a driver makes its subgroups smaller than it might, the extra ones repeat the others' work.
@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32, @builtin(subgroup_id) id: u32) {
    subgroup = id % SUBGROUPS;
    make_tile(group, thread);
}
