// Returns what dropout multiplies four features of a row by.
fn dropout_factors(dropout: DropoutParams, row_key: u32, quad: u32) -> vec4<f32> {
    let draws = hash(hash(row_key, vec4(dropout.site)).x, indices(quad));
    return select(vec4(dropout.scale), vec4(0.0), draws < vec4(dropout.threshold));
}

