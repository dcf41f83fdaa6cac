// The largest tile's slabs fill all the workgroup memory that WebGPU promises, and its threads have
// no registers to spare. So it does without what `narrow.wgsl` adds.

fn measure_rows(place: Place, thread: u32) {}

fn change_operand(place: Place, block: Block, start: vec2<u32>, fetched: mat4x4<f32>) -> mat4x4<f32> {
    return fetched;
}

fn sum_slices(thread: u32, share: vec4<f32>) -> vec4<f32> {
    return share;
}
