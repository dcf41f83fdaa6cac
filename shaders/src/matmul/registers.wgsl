// Each thread sums RUNS × RUNS blocks of 4 × 4 values in its registers. Two runs are half a tile
// apart, which keeps a workgroup's reads of a slab on distinct banks.

const SIDE = TILE_QUADS / RUNS;

// A line for each term of the left operand's slab, and then one for each of the right's.
var<workgroup> slabs: array<vec4<Real>, 2u * DEPTH * TILE_QUADS>;

var<private> top_left: mat4x4<f32>;
var<private> top_right: mat4x4<f32>;
var<private> bottom_left: mat4x4<f32>;
var<private> bottom_right: mat4x4<f32>;

fn put(line: u32, quad: u32, values: vec4<Real>) {
    slabs[line * TILE_QUADS + quad] = values;
}

fn staged(line: u32, quad: u32) -> vec4<Real> {
    return slabs[line * TILE_QUADS + quad];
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

fn multiply_slabs(thread: u32) {
    let x = thread % SIDE;
    let y = thread / SIDE % SIDE;
    var slab_top_left = begin_slab(top_left);
    var slab_top_right = begin_slab(top_right);
    var slab_bottom_left = begin_slab(bottom_left);
    var slab_bottom_right = begin_slab(bottom_right);
    for (var n = 0u; n < DEPTH / SLICES; n++) {
        let term = n * SLICES + thread / (SIDE * SIDE) % SLICES;
        let top = staged(term, y);
        let near = staged(DEPTH + term, x);
        slab_top_left += outer(top, near);
        if RUNS == 2u {
            let bottom = staged(term, SIDE + y);
            let far = staged(DEPTH + term, SIDE + x);
            slab_top_right += outer(top, far);
            slab_bottom_left += outer(bottom, near);
            slab_bottom_right += outer(bottom, far);
        }
    }
    top_left = end_slab(top_left, slab_top_left);
    top_right = end_slab(top_right, slab_top_right);
    bottom_left = end_slab(bottom_left, slab_bottom_left);
    bottom_right = end_slab(bottom_right, slab_bottom_right);
}

// Each round stores the first row that is left, and moves the others up. An index would put the sums in memory.
fn store_tile(place: Place, thread: u32) {
    for (var n = 0u; n < 4u * RUNS * RUNS; n++) {
        let sum = sum_slices(thread, top_left[0]);
        if thread / (SIDE * SIDE) == n % SLICES {
            let row = 4u * (n / 8u * SIDE + thread / SIDE % SIDE) + n % 4u;
            store(place, row, n / 4u % 2u * SIDE + thread % SIDE, sum);
        }
        top_left = mat4x4(top_left[1], top_left[2], top_left[3], top_left[0]);
        if RUNS == 2u && n % 4u == 3u {
            top_left = top_right;
            top_right = bottom_left;
            bottom_left = bottom_right;
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    make_tile(group, thread);
}
