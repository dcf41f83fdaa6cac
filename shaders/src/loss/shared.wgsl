// Returns `values` where they stand for tokens, and `padding` past the vocabulary's end.
fn within_vocabulary(quad: u32, values: vec4<f32>, padding: f32) -> vec4<f32> {
    return select(vec4(padding), values, indices(quad) < vec4(params.vocabulary));
}
