//! Compresses the shipped corpora for the binary, where they would be a tenth of its size.

use std::{env, fs, io, path::Path};

use flate2::{Compression, read::DeflateEncoder};

const CORPORA: &str = "public/corpora";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={CORPORA}");
    let out = env::var_os("OUT_DIR").expect("Cargo sets it");
    for entry in fs::read_dir(CORPORA)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            let mut packed =
                DeflateEncoder::new(fs::File::open(entry.path())?, Compression::default());
            io::copy(&mut packed, &mut fs::File::create(Path::new(&out).join(entry.file_name()))?)?;
        }
    }
    Ok(())
}
