//! A scratch folder with a small corpus, and the binary run inside it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use adapbridge_lab::experiment::Experiment;
use assert_cmd::assert::Assert;
use serde_json::Value;

/// Trains on the folder's `pairs.tsv`, and tests on the same.
pub const SMALL: &str =
    "--data pairs.tsv --valid pairs.tsv --test pairs.tsv --preset micro --device cpu";

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        let things = ["cat", "dog", "hat", "car", "cup", "pen"];
        let pairs = ["red", "green", "blue", "black"].map(|colour| {
            things.map(|thing| format!("{colour} {thing}\tThe {thing} is {colour}.\n"))
        });
        scratch.write("pairs.tsv", pairs.concat().concat());
        scratch
    }

    /// With a finished run in `run/`.
    pub fn trained(steps: u32) -> Self {
        let scratch = Self::new();
        scratch
            .run(&format!("train {SMALL} --sampler teacher --steps {steps} --out run"))
            .success();
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Copies files of `tests/inputs/` in.
    pub fn bring(&self, names: &str) {
        for name in names.split(' ') {
            self.write(name, fs::read(Path::new("tests/inputs").join(name)).unwrap());
        }
    }

    /// Copies a folder of `tests/stored/` in, but for `without`.
    pub fn bring_stored(&self, stored: &str, to: &str, without: &[&str]) {
        self.bring_folder(&format!("tests/stored/{stored}"), to, without);
    }

    pub fn bring_folder(&self, folder: &str, to: &str, without: &[&str]) {
        let stored = std::path::absolute(folder).unwrap();
        for (path, bytes) in self.snapshot(stored.to_str().unwrap()) {
            let name = path.strip_prefix(&stored).unwrap().to_str().unwrap();
            if !without.contains(&name) {
                self.write(&format!("{to}/{name}"), bytes);
            }
        }
    }

    pub fn experiment(&self, run: &str) -> Experiment {
        Experiment::from_toml(&self.text(&format!("{run}/experiment.toml"))).unwrap()
    }

    /// A checkpoint's tensors, without the header, which holds times.
    fn tensors(&self, file: &str) -> Vec<u8> {
        let bytes = fs::read(self.path(file)).unwrap();
        bytes[8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize..].to_vec()
    }

    pub fn weights(&self, run: &str) -> Vec<u8> {
        self.tensors(&format!("{run}/model.safetensors"))
    }

    pub fn floats(&self, file: &str) -> Vec<f32> {
        self.tensors(file).as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect()
    }

    /// Asserts that two checkpoints differ by no more than rounding explains.
    #[track_caller]
    pub fn assert_alike(&self, file: &str, other: &str) {
        let (ours, theirs) = (self.floats(file), self.floats(other));
        let squares = |values: &mut dyn Iterator<Item = f32>| values.map(|it| it * it).sum::<f32>();
        let apart = squares(&mut ours.iter().zip(&theirs).map(|(ours, theirs)| ours - theirs));
        let apart = (apart / squares(&mut theirs.iter().copied())).sqrt();
        assert!(ours.len() == theirs.len() && apart < 1e-3, "{file} is {apart} from {other}");
    }

    /// The names in a folder, sorted.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Starts `command`, and returns once the log of `run` has `lines` more than it had.
    pub fn until_logged(&self, mut command: Command, run: &str, lines: usize) -> Child {
        let log = self.path(run).join("metrics.jsonl");
        let logged = || fs::read_to_string(&log).map_or(0, |text| text.lines().count());
        let goal = logged() + lines;
        let mut child = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        while logged() < goal {
            assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
            std::thread::sleep(Duration::from_millis(1));
        }
        child
    }

    /// Every file under `name`, with its contents.
    pub fn snapshot(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.path(name)]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                match fs::read(&path) {
                    Ok(contents) => drop(files.insert(path, contents)),
                    Err(_) => folders.push(path),
                }
            }
        }
        files
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_adapbridge"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    /// The binary under Open MPI's launcher, with its output piped.
    pub fn mpirun(&self, launch: &str, arguments: &str) -> Command {
        let mut command = Command::new("mpirun");
        command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
        // Tests share the cores, so a waiting rank must give way.
        command.args(["--mca", "mpi_yield_when_idle", "1"]).args(launch.split_whitespace());
        command.arg(env!("CARGO_BIN_EXE_adapbridge")).args(arguments.split_whitespace());
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run_with(&self, arguments: &str, input: &str) -> Assert {
        assert_cmd::Command::from_std(self.command(arguments)).write_stdin(input).assert()
    }

    pub fn run(&self, arguments: &str) -> Assert {
        self.run_with(arguments, "")
    }

    #[track_caller]
    pub fn stdout(&self, arguments: &str, input: &str) -> String {
        String::from_utf8(self.run_with(arguments, input).success().get_output().stdout.clone())
            .unwrap()
    }

    #[track_caller]
    pub fn stderr(&self, arguments: &str) -> String {
        String::from_utf8(self.run(arguments).success().get_output().stderr.clone()).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{arguments} --json"), "")).unwrap()
    }

    /// Asserts a failure that says each of `words`, is no panic and changes no file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let before = self.snapshot("");
        let failure = self.run(arguments).failure().stdout("");
        let message = String::from_utf8_lossy(&failure.get_output().stderr);
        assert!(
            words.iter().all(|word| message.contains(word)) && !message.contains("panicked"),
            "{arguments}: {message}"
        );
        assert!(self.snapshot("") == before, "{arguments} changed a file");
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[cfg(unix)]
pub fn signal(child: &Child, names: &[&str]) {
    let line = names.iter().map(|name| format!("kill -{name} {};", child.id()));
    Command::new("sh").args(["-c", &line.collect::<String>()]).output().unwrap();
}

/// The exit status and the standard error of a child.
pub fn ends(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}
