//! `--bert`: a pretrained model from a folder, or from Hugging Face by way of the user's cache.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process,
    time::Duration,
};

use adapbridge_model::bert::Bert;
use anyhow::{Context, Result, ensure};
use clap::Args;
use ureq::{
    Agent,
    tls::{RootCerts, TlsConfig},
};

use crate::output::note;

#[derive(Args)]
pub struct Similarity {
    /// Also give sentence similarity under this BERT: a folder, or a name on Hugging Face such as
    /// google-bert/bert-base-uncased
    #[arg(long, value_name = "MODEL")]
    pub bert: Option<String>,
}

impl Similarity {
    pub fn open(&self) -> Result<Option<Bert>> {
        let open = |name: &String| open(name).with_context(|| format!("--bert {name}"));
        self.bert.as_ref().map(open).transpose()
    }
}

fn open(name: &str) -> Result<Bert> {
    let folder = if Path::new(name).is_dir() { name.into() } else { fetch(name)? };
    let [config, tokenizer, weights] = Bert::FILES
        .map(|file| fs::read(folder.join(file)).with_context(|| format!("cannot read {file}")));
    Ok(Bert::new([&config?, &tokenizer?, &weights?])?)
}

/// Downloads the files that the cache lacks, and returns their folder.
fn fetch(name: &str) -> Result<PathBuf> {
    let plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        name.splitn(2, '/').all(plain),
        "there is no such folder, and a name on Hugging Face looks like OWNER/MODEL"
    );
    let cache = dirs::cache_dir().context("this user has no cache folder; name a folder")?;
    let folder = cache.join("adapbridge").join("models").join(name);
    let hub = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    for file in Bert::FILES.into_iter().filter(|file| !folder.join(file).exists()) {
        let address = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
        note(format!("downloading {file} into {}", folder.display()));
        download(&address, &folder, file)
            .with_context(|| format!("there is no such folder, and {address} did not download"))?;
    }
    Ok(folder)
}

fn download(address: &str, folder: &Path, file: &str) -> Result<()> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(30)));
    let response = Agent::from(config.build()).get(address).call()?;
    fs::create_dir_all(folder)?;
    let part = folder.join(format!("{file}.{}.part", process::id()));
    let copied = io::copy(&mut response.into_body().into_reader(), &mut File::create(&part)?);
    if copied.is_err() {
        fs::remove_file(&part)?;
    }
    copied?;
    Ok(fs::rename(part, folder.join(file))?)
}
