//! Zips of run folders. The page's tests read and write them with Python's `zipfile` too.

use std::io::Cursor;

use adapbridge_app_shared::archive::{pack, unpack};

const FILES: [(&str, &[u8]); 3] = [
    ("run/model.safetensors", &[7; 5000]),
    ("run/metrics.jsonl", &[b'x'; 5000]),
    ("语料.tsv", b""),
];

fn packed() -> Vec<u8> {
    pack(FILES.map(|(path, contents)| (path.to_owned(), contents))).unwrap()
}

#[test]
fn files_come_back_and_only_text_is_compressed() {
    let (zip, mut found) = (packed(), Vec::new());
    assert!((5000..6000).contains(&zip.len()));
    unpack(Cursor::new(zip), |path, bytes| found.push((path.to_owned(), bytes.to_vec()))).unwrap();
    assert_eq!(found, FILES.map(|(path, contents)| (path.to_owned(), contents.to_vec())));
}

#[test]
fn a_cut_or_damaged_zip_is_an_error() {
    let mut damaged = packed();
    damaged[1000] ^= 1;
    for zip in [&packed()[..3000], &damaged, b"text"] {
        let error = unpack(Cursor::new(zip), |_, _| ()).unwrap_err();
        assert!(error.to_string().starts_with("not a whole zip file"), "{error}");
    }
}
