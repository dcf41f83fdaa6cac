//! A file that is one JSON object: a table by its columns, records by their ids, or one record.

use std::mem::take;

use crate::corpus::{
    CorpusError, Part,
    names::Sides,
    record::{Field, Records, Value, plain_keys},
};

pub(super) fn read(
    mut fields: Vec<Field>,
    part: Option<Part>,
    line: usize,
    records: &mut Records,
) -> Result<(), CorpusError> {
    let are_sides = Sides::named(&plain_keys(&fields), false).are_both_there();
    let is_split =
        |(key, value): &mut Field| Part::named(key).is_some() && !value.fields().is_empty();
    let splits: Vec<_> = fields.extract_if(.., |it| !are_sides && is_split(it)).collect();
    let rows = if !splits.is_empty() {
        for (key, value) in splits {
            let Value::Object(inner) = value else { continue };
            read(inner, Part::named(&key), line, records)?;
        }
        Vec::new()
    } else if let Some(rows) = take_table(&mut fields, are_sides, records) {
        rows
    } else if !are_sides && are_keyed_records(&fields) {
        take(&mut fields).into_iter().map(|(_, record)| record).collect()
    } else {
        let whole = Value::Object(fields);
        let largest = (0..whole.fields().len()).max_by_key(|&at| whole.fields()[at].1.len());
        let is_nested = |at: &usize| whole.fields()[*at].1.children().any(Value::is_nested);
        let inner = largest.filter(is_nested).filter(|_| !records.can_read_whole(&whole));
        let Some(inner) = inner else { return records.add(part, line, &whole) };
        let Value::Object(rest) = whole else { unreachable!("it was made one above") };
        fields = rest;
        match fields.remove(inner).1 {
            Value::Object(inner) => read(inner, part, line, records).map(|()| Vec::new())?,
            Value::List(rows) => rows,
            _ => Vec::new(),
        }
    };
    rows.into_iter().try_for_each(|row| records.add(part, line, &row))?;
    records.note_unused(&Value::Object(fields));
    Ok(())
}

/// Each field is a record under its id.
fn are_keyed_records(fields: &[Field]) -> bool {
    let all = |is_one: fn(&Value) -> bool| fields.iter().all(|(_, value)| is_one(value));
    fields.len() > 1
        && (all(|it| it.fields().len() > 1 || it.fields().iter().any(|it| it.1.is_nested()))
            && fields.iter().all(|(_, it)| it.fields()[0].0 == fields[0].1.fields()[0].0)
            || all(|it| it.items().first().is_some_and(Records::is_spoken_turn)))
}

/// The rows of a table whose columns are equally long lists, or objects with the same row labels.
fn take_table(fields: &mut Vec<Field>, are_sides: bool, records: &Records) -> Option<Vec<Value>> {
    let columns: Vec<_> = fields.iter().filter(|(_, value)| value.is_nested()).collect();
    let first = &columns.first().filter(|_| columns.len() > 1)?.1;
    let labels = |column: &Value| {
        column.fields().iter().map(|it| &it.0).eq(first.fields().iter().map(|it| &it.0))
    };
    let is_numbered = first.fields().first().is_none_or(|(key, _)| key.parse::<f64>().is_ok());
    let is_plain_side = |(key, value): &Field| !value.is_nested() && records.is_a_side(key);
    let is_a_table = (are_sides || is_numbered)
        && columns.iter().all(|(_, it)| it.len() == first.len() && labels(it))
        && !columns.iter().any(|(_, it)| it.items().first().is_some_and(Records::is_spoken_turn))
        && !fields.iter().any(is_plain_side);
    let mut rows = is_a_table.then(|| Vec::from_iter((0..first.len()).map(|_| Vec::new())))?;
    for (key, column) in fields.extract_if(.., |(_, value)| value.is_nested()) {
        rows.iter_mut()
            .zip(column.into_children())
            .for_each(|(row, it)| row.push((key.clone(), it)));
    }
    Some(rows.into_iter().map(Value::Object).collect())
}
