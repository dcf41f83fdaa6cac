use adapbridge_model::lab::{
    corpus::{self, Source},
    experiment::{Column, Experiment, HasHeader, Rules, Separator},
};

const NAMES: [&str; 8] =
    ["a.tsv", "a.csv", "a.txt", "a.json", "a.jsonl", "a", "a.tsv.gz", "aligned"];
const COLUMNS: [&str; 5] =
    ["3,1", "1+2,1", "messages", "translation.fr,translation.en", "data.1.question,data.answer"];

/// The first byte and the length choose the file's name and the settings. What is read must read back the same
/// once it is written out.
pub fn read(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let (choice, name) = (usize::from(choice), NAMES[usize::from(choice) % NAMES.len()]);
    let plain = Experiment::new(&[name.into()], None).unwrap().data;
    let mut data = plain.clone();
    data.rules = [Rules::None, Rules::Stc, Rules::Reddit, Rules::Wmt14][choice >> 3 & 3];
    data.columns =
        Column::list(if choice & 32 == 0 { "" } else { COLUMNS[bytes.len() % COLUMNS.len()] });
    data.literal = bytes.len() % 7 == 0;
    data.header =
        [HasHeader::Yes, HasHeader::No].get(bytes.len() % 11).copied().unwrap_or_default();
    data.turns = if bytes.len() % 13 == 0 { "tab" } else { "" }.into();
    data.separator = if bytes.len() % 17 == 0 { Separator::OneComma } else { Separator::Auto };
    data.encoding = if choice & 64 == 0 { "utf-8" } else { "gbk" }.into();
    data.lowercase = choice & 128 != 0;

    let (first, second) = bytes.split_at(bytes.len() / 2);
    let files = if name == "aligned" { vec![first, second] } else { vec![bytes] };
    let sources: Vec<_> = files.into_iter().map(|bytes| Source { name, bytes }).collect();
    corpus::preview(&[name.into()], &data, |_| Ok(Box::new(bytes)));
    let reading = match corpus::read(&sources, &data) {
        Ok(reading) => reading,
        Err(error) => return drop(error.to_string()),
    };
    drop((reading.to_string(), reading.to_json()));

    let written = |pairs| {
        let mut bytes = Vec::new();
        corpus::write_pairs(&mut bytes, pairs).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let text = written(&reading.pairs);
    let again = corpus::read(&[Source { name: "a.jsonl", bytes: text.as_bytes() }], &plain);
    // A byte-order mark is text if white space came before it, and is dropped once that is trimmed.
    if !text.contains("\"\u{feff}") {
        assert_eq!(text, written(&again.unwrap().pairs));
    }
    drop(corpus::divide(vec![reading], &data, None));
}
