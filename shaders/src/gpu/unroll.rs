//! Writes out the loops that a shader marks, since WGSL cannot ask a compiler to.
//!
//! NVIDIA's compiler keeps most of our loops as loops, and an array that such a loop indexes then
//! lives in memory and not in registers.

/// Ends the first line of a loop `for (var n = 0u; n < COUNT; n++) {`, whose body has no `break`.
const MARK: &str = "{ // Unrolled.";

/// Repeats the body of each marked loop. Its count is a literal, or one of `constants`.
pub fn unroll(text: &str, constants: &[(&str, usize)]) -> String {
    let (mut lines, mut unrolled) = (text.split_inclusive('\n'), String::new());
    while let Some(line) = lines.next() {
        if !line.trim_end().ends_with(MARK) {
            unrolled += line;
            continue;
        }
        let words: Vec<_> = line.split_whitespace().collect();
        let (counter, count) = (words[2], words[7].trim_end_matches(['u', ';']));
        let named = constants.iter().find(|(name, _)| *name == count).map(|&(_, value)| value);
        let count = named.or(count.parse().ok()).expect("a count that the launch knows");
        let indent = &line[..line.len() - line.trim_start().len()];
        let is_the_end = |line: &str| line.trim_end().strip_prefix(indent) == Some("}");
        let body: String = lines.by_ref().take_while(|line| !is_the_end(line)).collect();
        let body = unroll(&body, constants);
        for round in 0..count {
            unrolled += &format!("{{ let {counter} = {round}u;\n{body}}}\n");
        }
    }
    unrolled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_loops_are_written_out_and_others_stay() {
        let text = "\
for (var a = 0u; a < ROWS; a++) { // Unrolled.
    for (var b = 0u; b < 1u; b++) { // Unrolled.
        for (var c = 0u; c < 3u; c++) {
        }
    }
}
end
";
        let inner = "{ let b = 0u;\n        for (var c = 0u; c < 3u; c++) {\n        }\n}\n";
        let expected = format!("{{ let a = 0u;\n{inner}}}\n{{ let a = 1u;\n{inner}}}\nend\n");
        assert_eq!(unroll(text, &[("ROWS", 2)]), expected);
    }
}
