struct Params {
    dropout: Dropout, rows: u32, quads: u32, offset: u32, scale: f32,
    first_group: u32,
}

// The table's values going forward, and its gradient going back.
@group(0) @binding(0) var<storage, read_write> table: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> tokens: array<u32>;
@group(0) @binding(2) var<storage, read_write> row_keys: array<u32>;

fn dropped(value: vec4<f32>, row: u32, quad: u32) -> vec4<f32> {
    if params.dropout.threshold == 0u {
        return value;
    }
    return value * kept(params.dropout, row_keys[row], quad);
}
