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

fn add_products(sum: mat4x4<Real>, a: vec4<Real>, b: vec4<Real>) -> mat4x4<Real> {
    return mat4x4(fma(a.xxxx, b, sum[0]), fma(a.yyyy, b, sum[1]), fma(a.zzzz, b, sum[2]), fma(a.wwww, b, sum[3]));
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

// Returns a thread's column and row in the square of threads. Each four neighbours form a small square
// of their own, which halves the time that NVIDIA's cards take to read a slab.
fn seat(thread: u32) -> vec2<u32> {
    return vec2(thread, thread / 2u) % 2u + vec2(thread / 4u, thread / (2u * SIDE)) % (SIDE / 2u) * 2u;
}

fn multiply_slabs(thread: u32) {
    let x = seat(thread).x;
    let y = seat(thread).y;
    var slab_top_left = begin_slab(top_left);
    var slab_top_right = begin_slab(top_right);
    var slab_bottom_left = begin_slab(bottom_left);
    var slab_bottom_right = begin_slab(bottom_right);
    for (var n = 0u; n < SLICE_DEPTH; n++) { // Unrolled.
        let term = n * SLICES + thread / (SIDE * SIDE) % SLICES;
        let top = staged(term, y);
        let near = staged(DEPTH + term, x);
        slab_top_left = add_products(slab_top_left, top, near);
        if RUNS == 2u {
            let bottom = staged(term, SIDE + y);
            let far = staged(DEPTH + term, SIDE + x);
            slab_top_right = add_products(slab_top_right, top, far);
            slab_bottom_left = add_products(slab_bottom_left, bottom, near);
            slab_bottom_right = add_products(slab_bottom_right, bottom, far);
        }
    }
    top_left = end_slab(top_left, slab_top_left);
    top_right = end_slab(top_right, slab_top_right);
    bottom_left = end_slab(bottom_left, slab_bottom_left);
    bottom_right = end_slab(bottom_right, slab_bottom_right);
}

// Each round stores the first block that is left, and moves the others up. An index would put the sums in memory.
fn store_tile(place: Place, thread: u32) {
    for (var n = 0u; n < RUNS * RUNS; n++) {
        let sums = mat4x4(
            sum_slices(thread, top_left[0]), sum_slices(thread, top_left[1]),
            sum_slices(thread, top_left[2]), sum_slices(thread, top_left[3]),
        );
        if thread < SIDE * SIDE {
            store(place, 4u * (n / 2u * SIDE + seat(thread).y), n % 2u * SIDE + seat(thread).x, sums);
        }
        top_left = top_right;
        top_right = bottom_left;
        bottom_left = bottom_right;
    }
}
