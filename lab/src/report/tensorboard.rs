//! TensorBoard's event files: `Event` protocol buffers in TFRecord frames.
//!
//! A record's wall time is `origin`, in seconds since 1970, plus its training time, so
//! TensorBoard's relative axis shows training time whatever pauses the run had.

use prost::Message;

use crate::{event::Record, report::chart::Curve};

/// The folder of a run that holds its event file.
pub const FOLDER: &str = "tensorboard";
/// How the name of every event file starts.
pub const PREFIX: &str = "events.out.tfevents.";
/// `SessionLog.START`.
const START: i32 = 1;

/// The fields of `tensorflow.Event` that are written here.
#[derive(Clone, PartialEq, Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Clone, PartialEq, Message)]
struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

#[derive(Clone, PartialEq, Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Clone, PartialEq, Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    /// Optional, so that 0 is written too.
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
}

/// A name that sorts after those of earlier times, as a TensorBoard that is watching requires.
pub fn file_name(now: f64) -> String {
    format!("{PREFIX}{now:017.6}.adapbridge")
}

/// A file's first bytes. They tell a TensorBoard that is watching to forget what it read from an
/// earlier file, so steps that a resume runs again are not shown twice.
pub fn header(origin: f64) -> Vec<u8> {
    let event = Event { wall_time: origin, ..Event::default() };
    let version = Event { file_version: Some("brain.Event:2".into()), ..event.clone() };
    let start = Event { session_log: Some(SessionLog { status: START }), ..event };
    [frame(&version), frame(&start)].concat()
}

/// The bytes to append for a record; none if it has no measure.
pub fn encode(record: &Record, origin: f64) -> Vec<u8> {
    let sections: [(&str, &[Curve]); 4] = [
        ("train", &[Curve::Loss, Curve::Reward]),
        ("valid", &[Curve::Perplexity]),
        ("sampler", &Curve::SAMPLER),
        ("grammar", &Curve::GRAMMAR),
    ];
    let (mut step, mut values) = (0, Vec::new());
    for (section, measures) in sections {
        for measure in measures {
            let Some((at, value)) = measure.of(&record.event) else { continue };
            step = at as i64;
            let tag = format!("{section}/{}", measure.key());
            values.push(Scalar { tag, simple_value: Some(value as f32) });
        }
    }
    if values.is_empty() {
        return Vec::new();
    }
    let (wall_time, summary) = (origin + record.seconds, Some(Summary { values }));
    frame(&Event { wall_time, step, summary, ..Event::default() })
}

/// The length, its checksum, the message and its checksum.
fn frame(event: &Event) -> Vec<u8> {
    let checksum = |bytes: &[u8]| {
        crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
    };
    let message = event.encode_to_vec();
    let length = (message.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), &message, &checksum(&message)].concat()
}
