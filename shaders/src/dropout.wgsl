// The shader that follows binds `row_keys`, which is not read if nothing is dropped.

fn factors_of(row_key: u32, quad: u32) -> vec4<f32> {
    let draws = hash(hash(row_key, vec4(params.dropout.site)).x, indices(quad));
    return select(vec4(params.dropout.scale), vec4(0.0), draws < vec4(params.dropout.threshold));
}

// Returns what dropout multiplies four features of a row by.
fn dropout_factors(row: u32, quad: u32) -> vec4<f32> {
    if params.dropout.threshold == 0u {
        return vec4(1.0);
    }
    return factors_of(row_keys[row], quad);
}

// Applies dropout to the same quad of four rows.
fn drop_features(values: mat4x4<f32>, rows: vec4<u32>, quad: u32) -> mat4x4<f32> {
    if params.dropout.threshold == 0u {
        return values;
    }
    let keys = vec4(row_keys[rows.x], row_keys[rows.y], row_keys[rows.z], row_keys[rows.w]);
    return mat4x4(
        values[0] * factors_of(keys.x, quad), values[1] * factors_of(keys.y, quad),
        values[2] * factors_of(keys.z, quad), values[3] * factors_of(keys.w, quad),
    );
}
