//! Files from Hugging Face, by way of the cache that its own libraries use.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ureq::{
    Agent, RequestBuilder,
    config::RedirectAuthHeaders,
    tls::{RootCerts, TlsConfig},
};

use crate::output::{BARS, note};

/// Seconds without a byte before a download fails, unless `HF_HUB_DOWNLOAD_TIMEOUT` gives others.
const PATIENCE: u64 = 30;
const MOST_REDIRECTS: usize = 5;

/// One revision of one model.
pub struct Repository {
    name: String,
    /// A branch, a tag or a commit, and the commit once that is known.
    revision: String,
    commit: Option<String>,
    /// The model's folder in the cache.
    cache: PathBuf,
    host: String,
    token: Option<String>,
    agent: Agent,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether `part` is safe as one name in a path or an address.
pub fn is_plain(part: &str) -> bool {
    part.starts_with(|it: char| it.is_ascii_alphanumeric())
        && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}

impl Repository {
    /// `name` is `OWNER/MODEL`, perhaps with `@REVISION`.
    pub fn open(name: &str) -> Result<Self> {
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        ensure!(
            name.splitn(2, '/').chain([revision]).all(is_plain),
            "there is no such folder, and a name on Hugging Face looks like OWNER/MODEL"
        );
        let caches = variable("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or(env::home_dir().map(|it| it.join(".cache")));
        let home =
            variable("HF_HOME").map(PathBuf::from).or(caches.map(|it| it.join("huggingface")));
        let home = home.context("this user has no home folder; set HF_HOME")?;
        let cache = variable("HF_HUB_CACHE").map_or(home.join("hub"), PathBuf::from);
        let cache = cache.join(format!("models--{}", name.replace('/', "--")));
        let read = |file: PathBuf| Some(fs::read_to_string(file).ok()?.trim().to_owned());
        let commit = match cache.join("snapshots").join(revision).is_dir() {
            true => Some(revision.into()),
            false => read(cache.join("refs").join(revision)).filter(|it| is_plain(it)),
        };

        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|it| it.parse().ok());
        let patience = Some(Duration::from_secs(seconds.unwrap_or(PATIENCE)));
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_recv_response(patience)
            .timeout_recv_body(patience);
        Ok(Self {
            name: name.into(),
            revision: revision.into(),
            commit,
            cache,
            host: variable("HF_ENDPOINT")
                .unwrap_or("https://huggingface.co".into())
                .trim_end_matches('/')
                .into(),
            token: variable("HF_TOKEN").or(read(home.join("token"))),
            agent: config.build().into(),
        })
    }

    /// Where `file` lies in the cache, from which it is taken without asking whether it has changed.
    pub fn get(&mut self, file: &str) -> Result<PathBuf> {
        self.find(file)?.with_context(|| {
            format!("there is no such folder, and Hugging Face has no {file} for {}", self.name)
        })
    }

    /// Like [`Self::get`] for a file that a model may lack.
    pub fn find(&mut self, file: &str) -> Result<Option<PathBuf>> {
        if let Some(commit) = &self.commit {
            let [kept, absent] =
                ["snapshots", ".no_exist"].map(|it| self.cache.join(it).join(commit).join(file));
            if kept.is_file() || absent.exists() {
                return Ok(kept.is_file().then_some(kept));
            }
        }
        if variable("HF_HUB_OFFLINE").is_some_and(|it| it != "0") {
            ensure!(self.commit.is_some(), "it is not in the cache, and HF_HUB_OFFLINE is set");
            return Ok(None);
        }
        let revision = self.commit.as_ref().unwrap_or(&self.revision);
        let address = format!("{}/{}/resolve/{revision}/{file}", self.host, self.name);
        self.fetch(&address, file)
            .with_context(|| format!("there is no such folder, and {address} did not download"))
    }

    fn signed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.token
            .iter()
            .fold(request, |it, token| it.header("Authorization", format!("Bearer {token}")))
    }

    /// The commit, and the name and the size of a file's contents. There are none if the file is absent.
    fn describe(&self, address: &str) -> Result<Option<(String, String, u64)>> {
        let mut address = address.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let request =
                self.signed(self.agent.head(&address)).header("Accept-Encoding", "identity");
            let response = match request.config().max_redirects(0).build().call() {
                Err(ureq::Error::StatusCode(404)) => return Ok(None),
                Err(ureq::Error::StatusCode(401 | 403)) => {
                    bail!("no model has that name, or it needs an HF_TOKEN that may read it")
                }
                response => response?,
            };
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            // A redirect to another host is to the contents, and this answer still describes them.
            if let Some(path) = header("location").filter(|it| it.starts_with('/')) {
                address = format!("{}{path}", self.host);
                continue;
            }
            let commit = header("x-repo-commit").or(self.commit.as_deref());
            let tag = header("x-linked-etag")
                .or(header("etag"))
                .map(|it| it.trim_start_matches("W/").trim_matches('"'));
            let size =
                header("x-linked-size").or(header("content-length")).and_then(|it| it.parse().ok());
            return match (commit, tag, size) {
                (Some(commit), Some(tag), Some(size)) if is_plain(commit) && is_plain(tag) => {
                    Ok(Some((commit.into(), tag.into(), size)))
                }
                _ => bail!("the answer does not say which file it is, as Hugging Face's does"),
            };
        }
        bail!("it redirects without end")
    }

    fn fetch(&mut self, address: &str, file: &str) -> Result<Option<PathBuf>> {
        let Some((commit, tag, size)) = self.describe(address)? else {
            if let Some(commit) = &self.commit {
                fs::write(
                    with_its_folder(self.cache.join(".no_exist").join(commit).join(file))?,
                    "",
                )?;
            }
            return Ok(None);
        };
        let blob = with_its_folder(self.cache.join("blobs").join(&tag))?;
        let kept = with_its_folder(self.cache.join("snapshots").join(&commit).join(file))?;
        // Another process may want the same file, and then waits here.
        let lock = File::create(blob.with_added_extension("lock"))?;
        lock.lock()?;
        if !blob.exists() && !kept.exists() {
            let part = blob.with_added_extension("incomplete");
            self.download(address, &part, file, size)?;
            fs::rename(part, &blob)?;
        }
        if !kept.exists() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(Path::new("../../blobs").join(tag), &kept)?;
            #[cfg(not(unix))]
            fs::rename(&blob, &kept)?;
        }
        if self.commit.is_none() && commit != self.revision {
            fs::write(with_its_folder(self.cache.join("refs").join(&self.revision))?, &commit)?;
        }
        self.commit = Some(commit);
        Ok(Some(kept))
    }

    /// Goes on from what `part` holds, and asks again for as long as each try brings more.
    fn download(&self, address: &str, part: &Path, file: &str, size: u64) -> Result<()> {
        let mut part = File::options().create(true).append(true).open(part)?;
        note(format!("downloading {file} of {} ({:.1} MB)", self.name, size as f64 / 1e6));
        let style = ProgressStyle::with_template(
            "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        )?;
        let bar = BARS
            .add(ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear));
        while let had = part.metadata()?.len()
            && had != size
        {
            let had = if had > size { 0 } else { had };
            let request =
                self.signed(self.agent.get(address)).header("Accept-Encoding", "identity");
            let response = request.header("Range", format!("bytes={had}-")).call()?;
            // A server that cannot resume sends all of it.
            let from = if response.status() == 206 { had } else { 0 };
            part.set_len(from)?;
            bar.set_position(from);
            let mut body = io::Read::take(response.into_body().into_reader(), size - from);
            let copied = io::copy(&mut body, &mut bar.wrap_write(&mut part));
            if part.metadata()?.len() <= had {
                copied.context("the same command goes on from where it stopped")?;
                bail!("it ends after {had} of {size} bytes");
            }
        }
        Ok(part.sync_all()?)
    }
}

fn with_its_folder(path: PathBuf) -> io::Result<PathBuf> {
    fs::create_dir_all(path.parent().unwrap_or(&path)).map(|()| path)
}
