//! Run folders. Every file but the log is written beside its place and renamed into it, so a run
//! that is killed leaves no half-written one.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{BufWriter, ErrorKind, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use adapbridge_lab::{event::Record, experiment::Experiment};
use adapbridge_model::{
    Device, Model,
    checkpoint::{Checkpoint, Header},
    vocabulary::Vocabulary,
};
use anyhow::{Context, Result, anyhow, bail, ensure};

pub const EXPERIMENT: &str = "experiment.toml";
pub const TOKENIZER: &str = "tokenizer.json";
/// Written last, so a folder that has it is finished.
pub const MODEL: &str = "model.safetensors";
pub const STATE: &str = "resume.safetensors";
pub const METRICS: &str = "metrics.jsonl";
pub const REPORT: &str = "report.html";

/// A new folder under `runs/`, named for the data.
pub fn unused(experiment: &Experiment) -> PathBuf {
    let name =
        Path::new(&experiment.data.train[0]).file_stem().unwrap_or_default().to_string_lossy();
    let numbered = |number: u64| Path::new("runs").join(format!("{name}-{number}"));
    (1..).map(numbered).find(|path| !path.exists()).expect("some number is free")
}

/// The names in a folder, which need not exist yet.
pub fn entries(path: &Path) -> Result<Vec<OsString>> {
    match fs::read_dir(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
            .with_context(|| format!("cannot use {} as a folder", path.display())),
    }
}

/// Fails unless `path` is empty or holds a run of `experiment`. Returns whether that is finished.
pub fn check(path: &Path, experiment: &Experiment) -> Result<bool> {
    if entries(path)?.is_empty() {
        return Ok(false);
    }
    let (shown, file) = (path.display(), path.join(EXPERIMENT));
    let is_a_run = file.exists() && path.join(METRICS).exists();
    ensure!(is_a_run, "{shown} is not empty and holds no run; choose another --out");
    let found = Experiment::from_toml(&fs::read_to_string(&file)?)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let mut settings = found.settings().into_iter().zip(experiment.settings());
    if let Some(((key, theirs), (_, ours))) = settings.find(|(theirs, ours)| theirs != ours) {
        bail!(
            "{shown} holds another experiment (its `{key}` is {theirs}, not {ours}); choose another --out"
        );
    }
    Ok(path.join(MODEL).exists())
}

fn read(path: &Path, name: &str) -> Result<Vec<u8>> {
    fs::read(path.join(name)).with_context(|| format!("cannot read {}", path.join(name).display()))
}

/// Writes one file of a folder, whole or not at all.
pub async fn write_with(
    path: &Path,
    name: &str,
    fill: impl AsyncFnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<()> {
    let (target, partial) = (path.join(name), path.join(format!("{name}.partial")));
    let written = async {
        let mut out = BufWriter::new(File::create(&partial)?);
        fill(&mut out).await?;
        out.into_inner()?.sync_all()?;
        anyhow::Ok(fs::rename(&partial, &target)?)
    };
    let written = written.await.with_context(|| format!("{} was not written", target.display()));
    // The first error is the one to report.
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

pub async fn write(path: &Path, name: &str, text: &str) -> Result<()> {
    write_with(path, name, async |out| Ok(out.write_all(text.as_bytes())?)).await
}

/// The resume state's bytes, if the run has been saved.
pub fn read_state(path: &Path) -> Result<Option<Vec<u8>>> {
    path.join(STATE).exists().then(|| read(path, STATE)).transpose()
}

pub fn parse<'a>(path: &Path, name: &str, bytes: &'a [u8]) -> Result<Checkpoint<'a>> {
    Checkpoint::parse(bytes).with_context(|| format!("cannot load {}", path.join(name).display()))
}

/// A finished run's model.
pub fn load_model(path: &Path, device: &Device) -> Result<(Model, Header)> {
    if !path.join(MODEL).exists() && path.join(METRICS).exists() {
        bail!("the run in {} is not finished; its `train` command resumes it", path.display());
    }
    let bytes = read(path, MODEL)?;
    let checkpoint = parse(path, MODEL, &bytes)?;
    let vocabulary = Vocabulary::from_json(&read(path, TOKENIZER)?, &checkpoint.header.experiment)
        .with_context(|| format!("cannot load {}", path.join(TOKENIZER).display()))?;
    let model = checkpoint.model(Arc::new(vocabulary), device);
    Ok((
        model.with_context(|| format!("cannot load {}", path.join(MODEL).display()))?,
        checkpoint.header,
    ))
}

/// `metrics.jsonl`, whose lock keeps a second process out of the folder.
pub struct Log {
    file: File,
    path: PathBuf,
    pub records: Vec<Record>,
}

impl Log {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(METRICS);
        let file = fs::create_dir_all(folder)
            .and_then(|()| File::options().read(true).append(true).create(true).open(&path));
        let file = file.with_context(|| format!("cannot write to {}", folder.display()))?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            bail!("another process is training in {}", folder.display());
        }
        Ok(Self { file, path, records: Vec::new() })
    }

    /// Keeps the first `bytes`, which the resume state vouches for. The steps after them run again.
    pub fn rewind(&mut self, bytes: u64) -> Result<()> {
        let mut kept = Vec::new();
        (&self.file).take(bytes).read_to_end(&mut kept)?;
        let damaged =
            |reason| anyhow!("{} does not match the resume state: {reason}", self.path.display());
        if kept.len() as u64 != bytes {
            return Err(damaged("it is too short".into()));
        }
        let records = serde_json::Deserializer::from_slice(&kept).into_iter();
        self.records =
            records.collect::<Result<_, _>>().map_err(|error| damaged(error.to_string()))?;
        if self.bytes()? > bytes {
            self.file.set_len(bytes)?;
        }
        Ok(())
    }

    pub fn append(&mut self, records: Vec<Record>) -> Result<()> {
        for record in records {
            let line = serde_json::to_string(&record)? + "\n";
            self.file
                .write_all(line.as_bytes())
                .with_context(|| format!("cannot write {}", self.path.display()))?;
            self.records.push(record);
        }
        Ok(())
    }

    /// The log's length, once all of it is on disk.
    pub fn bytes(&mut self) -> Result<u64> {
        self.file.sync_data()?;
        Ok(self.file.seek(std::io::SeekFrom::End(0))?)
    }
}
