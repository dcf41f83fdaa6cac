//! Blobs as readers, so that a large file is not also in WebAssembly's memory.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

#[wasm_bindgen]
extern "C" {
    type FileReaderSync;
    #[wasm_bindgen(constructor)]
    fn new() -> FileReaderSync;
    #[wasm_bindgen(method, catch, js_name = readAsArrayBuffer)]
    fn read(this: &FileReaderSync, blob: &Blob) -> Result<ArrayBuffer, JsValue>;
}

pub struct Reader {
    blob: Blob,
    at: u64,
}

pub fn open(blob: &Blob) -> BufReader<Reader> {
    // Each read is a round trip to the browser.
    BufReader::with_capacity(1 << 20, Reader { blob: blob.clone(), at: 0 })
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.at as f64;
        let part = self.blob.slice_with_f64_and_f64(start, start + buffer.len() as f64);
        let part = part.and_then(|part| FileReaderSync::new().read(&part));
        let lost = |_| io::Error::other("the file has changed or is gone; choose it again");
        let part = Uint8Array::new(&part.map_err(lost)?.into());
        let length = part.length() as usize;
        part.copy_to(&mut buffer[..length]);
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
            SeekFrom::End(by) => (self.blob.size() as u64).checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
