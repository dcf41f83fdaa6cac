//! Shares out a machine's GPUs and cores among its ranks.

use std::{collections::HashSet, env, fs, thread};

use adapbridge_lab::experiment::DeviceChoice;
use adapbridge_model::device::{self, Kind};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The GPUs that one rank may take: those of the best kind that is allotted to it.
#[derive(Serialize, Deserialize)]
pub struct VisibleGpus {
    pub host: String,
    /// The PCI address of each, from `gpu:0` on. Ranks that see only their own number them alike.
    gpus: Vec<String>,
}

impl VisibleGpus {
    pub async fn new(host: String, choice: DeviceChoice) -> Self {
        let mut adapters = match choice {
            DeviceChoice::Auto | DeviceChoice::Gpu => device::adapters().await,
            DeviceChoice::Cpu | DeviceChoice::Numbered(_) => Vec::new(),
        };
        // Without an address, an adapter goes by its place on the machine.
        for (place, adapter) in adapters.iter_mut().enumerate() {
            if adapter.info.device_pci_bus_id.is_empty() {
                adapter.info.device_pci_bus_id = place.to_string();
            }
        }
        adapters.retain(|adapter| adapter.number.is_some() && adapter.kind() != Kind::Software);
        let best = adapters.first().map(device::Adapter::kind);
        adapters.retain(|adapter| Some(adapter.kind()) == best);
        Self { host, gpus: adapters.into_iter().map(|it| it.info.device_pci_bus_id).collect() }
    }
}

/// A GPU of its own for each rank, or `choice` for all of them where none has a real one.
pub fn assign(views: &[VisibleGpus], choice: DeviceChoice) -> Result<Vec<DeviceChoice>> {
    let (mut choices, mut taken) = (vec![choice; views.len()], HashSet::new());
    if views.iter().all(|view| view.gpus.is_empty()) {
        return Ok(choices);
    }
    let mut ranks: Vec<usize> = (0..views.len()).collect();
    ranks.sort_by_key(|&rank| views[rank].gpus.len());
    for rank in ranks {
        let VisibleGpus { host, gpus } = &views[rank];
        let free = gpus.iter().position(|gpu| taken.insert((host, gpu))).with_context(|| {
            let ranks = views.iter().filter(|view| view.host == *host).count();
            format!(
                "rank {rank} has no GPU of its own: it sees {} on {host}, which has {ranks} ranks. \
                 Start a rank for each GPU, or share one with `--device gpu:0`, or pass `--device cpu`",
                gpus.len()
            )
        });
        choices[rank] = DeviceChoice::Numbered(free?);
    }
    Ok(choices)
}

/// The cores that this process is bound to, where the system says.
pub fn cores() -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find(|line| line.starts_with("Cpus_allowed_list")).map(String::from)
}

/// Takes a fair part of the cores that `sharers` ranks are all bound to.
pub fn share_cores(sharers: usize) {
    if env::var_os("RAYON_NUM_THREADS").is_none() {
        let threads = (thread::available_parallelism().map_or(1, usize::from) / sharers).max(1);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        pool.expect("no parallel work has been done yet");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each rank is a host, a colon, and a letter for each GPU that it sees.
    fn allotment(ranks: &str) -> Result<String> {
        let view = |rank: &str| {
            let (host, gpus) = rank.split_once(':').unwrap();
            VisibleGpus { host: host.into(), gpus: gpus.chars().map(String::from).collect() }
        };
        let choices = assign(&ranks.split(' ').map(view).collect::<Vec<_>>(), DeviceChoice::Auto)?;
        Ok(choices.iter().map(DeviceChoice::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn no_two_ranks_take_one_gpu_however_the_scheduler_shows_them() {
        assert_eq!(allotment("x:ab y:ab x:ab y:ab").unwrap(), "gpu:0 gpu:0 gpu:1 gpu:1");
        assert_eq!(allotment("x:a x:b x:c").unwrap(), "gpu:0 gpu:0 gpu:0");
        assert_eq!(allotment("x:ab x:a").unwrap(), "gpu:1 gpu:0");
        assert_eq!(allotment("x: y:").unwrap(), "auto auto");
    }

    #[test]
    fn a_rank_that_is_left_without_one_is_named() {
        for (ranks, named) in [("x:ab x:ab x:ab", "rank 2"), ("x:a y:", "sees 0 on y")] {
            assert!(allotment(ranks).unwrap_err().to_string().contains(named));
        }
    }
}
