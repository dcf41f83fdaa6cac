//! Downloads, from a stand-in for Hugging Face on this machine.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use crate::rig::*;

const COMMIT: &str = "0123abc";
const GENERATE: &str = "generate us/tiny --device cpu";

/// Serves a folder of `tests/inputs/` as the model `us/tiny`.
pub struct Hub {
    address: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The head of each request, in lower case.
    requests: Vec<String>,
    /// While this is set, a file of weights stops after so many bytes and leaves the line open.
    stalls_at: Option<usize>,
    open: Vec<TcpStream>,
}

impl Hub {
    pub fn serving(folder: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = hub.state.clone();
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|it| state.lock().unwrap().answer(it, folder))
        });
        hub
    }

    pub fn command(&self, scratch: &Scratch, arguments: &str) -> Command {
        let mut command = scratch.command(arguments);
        command.envs([
            ("HF_ENDPOINT", &self.address[..]),
            ("NO_PROXY", "127.0.0.1"),
            ("HF_TOKEN", "secret"),
        ]);
        command.env("HF_HOME", scratch.path("home")).env("HF_HUB_DOWNLOAD_TIMEOUT", "2");
        command.env_remove("HF_HUB_CACHE").env_remove("HF_HUB_OFFLINE").stdin(Stdio::null());
        command
    }

    /// Whether the command succeeded, what it said, and what it asked for.
    fn run(&self, scratch: &Scratch, arguments: &str) -> (bool, String, Vec<String>) {
        let output = self.command(scratch, arguments).output().unwrap();
        let requests = std::mem::take(&mut self.state.lock().unwrap().requests);
        (output.status.success(), String::from_utf8(output.stderr).unwrap(), requests)
    }
}

impl State {
    fn answer(&mut self, mut stream: TcpStream, folder: &str) {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head =
            lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n").to_lowercase();
        let path = head.split(' ').nth(1).unwrap();
        let file = path
            .strip_prefix("/us/tiny/resolve/")
            .and_then(|it| it.split_once('/'))
            .map_or("", |it| it.1);
        let from =
            head.split_once("bytes=").map(|it| it.1.split('-').next().unwrap().parse().unwrap());
        let (status, body) = match fs::read(format!("tests/inputs/{folder}/{file}")) {
            Ok(body) => (if from.is_some() { 206 } else { 200 }, body),
            Err(_) => (404, Vec::new()),
        };
        let (from, end) = (from.unwrap_or(0), self.stalls_at.filter(|_| file.ends_with("tensors")));
        let facts = format!(
            "Content-Length: {}\r\nETag: \"of-{file}\"\r\nX-Repo-Commit: {COMMIT}",
            body.len() - from
        );
        write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n{facts}\r\n\r\n").unwrap();
        if head.starts_with("get") {
            stream.write_all(&body[from..end.unwrap_or(body.len())]).unwrap();
            self.open.extend(end.map(|_| stream));
        }
        self.requests.push(head);
    }
}

#[test]
fn a_download_that_stalls_times_out_and_goes_on_and_then_needs_no_network() {
    let (scratch, hub) = (Scratch::new(), Hub::serving("pretrained/gpt2"));
    hub.state.lock().unwrap().stalls_at = Some(1000);
    let (succeeded, said, requests) = hub.run(&scratch, GENERATE);
    assert!(!succeeded && said.contains("goes on from where it stopped"), "{said}");
    assert!(requests.iter().all(|it| it.contains("authorization: bearer secret")));

    hub.state.lock().unwrap().stalls_at = None;
    let (succeeded, said, requests) = hub.run(&scratch, GENERATE);
    assert!(
        succeeded && requests.len() == 2 && requests[1].contains("bytes=1000-"),
        "{said} {requests:?}"
    );
    let kept =
        scratch.path(&format!("home/hub/models--us--tiny/snapshots/{COMMIT}/model.safetensors"));
    assert!(
        fs::read(kept).unwrap()
            == fs::read("tests/inputs/pretrained/gpt2/model.safetensors").unwrap()
    );

    let train = "train --from us/tiny --data pairs.tsv --steps 1 --device cpu --out run";
    let (succeeded, said, requests) = hub.run(&scratch, train);
    assert!(succeeded && requests.is_empty(), "{said} {requests:?}");
    assert_eq!(scratch.experiment("run").training.pretrained, format!("us/tiny@{COMMIT}"));
}

#[test]
fn shards_are_fetched_and_another_architectures_weights_are_not() {
    let (succeeded, said, _) = Hub::serving("pretrained/llama").run(&Scratch::new(), GENERATE);
    assert!(succeeded, "{said}");
    let (succeeded, said, requests) = Hub::serving("bert").run(&Scratch::new(), GENERATE);
    assert!(
        !succeeded && said.contains("`bert`") && said.contains("GPT-2, Llama and BART"),
        "{said}"
    );
    assert!(requests.iter().all(|it| it.contains("config.json")));
}

#[test]
fn a_mistyped_run_folder_asks_nothing_of_the_network() {
    let (scratch, hub) = (Scratch::new(), Hub::serving("pretrained/gpt2"));
    scratch.write("study/notes.txt", "");
    for folder in
        ["runs/chta", "study/teacher", "stduy/teacher-seed1", "./us/tiny", "a/b/c", "tiny"]
    {
        let (succeeded, said, requests) =
            hub.run(&scratch, &format!("generate {folder} --device cpu"));
        assert!(!succeeded && said.contains("there is no run in") && requests.is_empty(), "{said}");
    }
}
