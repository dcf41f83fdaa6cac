// This holds the table's values in the forward pass, and its gradient in the backward pass.
@group(0) @binding(0) var<storage, read_write> table: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> tokens: array<u32>;
@group(0) @binding(2) var<storage, read_write> row_keys: array<u32>;

// Returns a row's word, counted within this piece of the table. Another piece's is `words` or more.
fn word_of(row: u32) -> u32 {
    return tokens[row] - params.first_word;
}
