//! Picking a corpus's columns in the table of its first rows.

use adapbridge_lab::corpus::{PreviewColumn, Purpose};

/// Gives the column at `place` another purpose, and returns the setting `columns` that says so.
///
/// A context may have several columns, and the reply has one. Where the two sides have a column
/// each, giving one of them the other's side swaps them.
pub fn pick(columns: &mut [PreviewColumn], place: usize, purpose: Purpose) -> String {
    let is_context = |purpose| matches!(purpose, Purpose::Context(_));
    let contexts = columns.iter().filter(|it| is_context(it.purpose)).count();
    let before = columns[place].purpose;
    for column in columns.iter_mut() {
        column.purpose = match (column.purpose, purpose) {
            (Purpose::Reply, Purpose::Reply) if is_context(before) && contexts == 1 => before,
            (Purpose::Context(_), Purpose::Context(_))
                if before == Purpose::Reply && contexts == 1 =>
            {
                before
            }
            (Purpose::Reply, Purpose::Reply) | (Purpose::Turn | Purpose::Structure, _) => {
                Purpose::Unused
            }
            (kept, _) => kept,
        };
    }
    columns[place].purpose = purpose;
    let keys = |wanted: &dyn Fn(Purpose) -> bool| {
        let mut side: Vec<_> = columns.iter().filter(|it| wanted(it.purpose)).collect();
        side.sort_by_key(|it| it.purpose);
        side.iter().map(|it| &*it.key).collect::<Vec<_>>().join("+")
    };
    format!("{},{}", keys(&is_context), keys(&|purpose| purpose == Purpose::Reply))
}
