use adapbridge_app_shared::columns::pick;
use adapbridge_lab::corpus::{
    PreviewColumn,
    Purpose::{self, Context, Reply, Turn, Unused},
};

const CONTEXT: Purpose = Context(u8::MAX);

#[test]
fn a_choice_joins_a_context_replaces_a_reply_or_swaps_the_sides() {
    for (before, place, purpose, expected) in [
        ([Unused, Unused, Unused], 2, CONTEXT, "c,"),
        ([Unused, Context(0), Reply], 0, CONTEXT, "b+a,c"),
        ([Context(0), Reply, Unused], 2, Reply, "a,c"),
        ([Context(0), Reply, Unused], 0, Reply, "b,a"),
        ([Context(0), Reply, Unused], 1, CONTEXT, "b,a"),
        ([Context(0), Context(1), Reply], 1, Unused, "a,c"),
        ([Turn, Unused, Unused], 1, Reply, ",b"),
    ] {
        let column = |(key, purpose): (&str, _)| PreviewColumn {
            key: key.into(),
            purpose,
            ..Default::default()
        };
        let mut columns: Vec<_> = ["a", "b", "c"].into_iter().zip(before).map(column).collect();
        assert_eq!(pick(&mut columns, place, purpose), expected, "{before:?}");
    }
}
