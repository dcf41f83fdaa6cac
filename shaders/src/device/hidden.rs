//! Notices a GPU that wgpu cannot reach, as in a container made for CUDA alone.

use std::{env, fmt, fs};

use burn::tensor::wgpu::wgpu::{AdapterInfo, DeviceType};

pub const NVIDIA: u32 = 0x10de;
pub const AMD: u32 = 0x1002;
/// The variables in which a scheduler or a user lists the GPUs that a job may use.
pub const NVIDIA_VISIBLE: &[&str] = &["CUDA_VISIBLE_DEVICES"];
pub const AMD_VISIBLE: &[&str] = &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"];

/// Whether such a list is one of the ways to say "none". The last is Slurm's.
pub fn names_none(list: &str) -> bool {
    ["", "-1", "NoDevFiles"].contains(&list.trim())
}

/// A GPU that Linux's `/dev` shows and Vulkan does not. It displays as its cause and its remedy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HiddenGpu {
    Nvidia,
    Amd,
    /// Windows shares its GPU with WSL2, for CUDA and DirectX.
    Wsl,
}

impl HiddenGpu {
    /// Finds one that this job may use, while the best `adapter` that wgpu found is neither that GPU nor as good.
    pub fn beside(adapter: Option<&AdapterInfo>) -> Option<Self> {
        let entries = fs::read_dir("/dev").into_iter().flatten().flatten();
        let files: Vec<_> =
            entries.map(|it| it.file_name().to_string_lossy().into_owned()).collect();
        let is_real = adapter.is_some_and(|it| it.device_type != DeviceType::Cpu);
        let is_as_good = |vendor| {
            adapter
                .is_some_and(|it| it.vendor == vendor || it.device_type == DeviceType::DiscreteGpu)
        };
        let is_allotted = |variables: &[&str]| {
            !variables.iter().find_map(|name| env::var(name).ok()).is_some_and(|it| names_none(&it))
        };
        // `nvidiactl` and the like are there wherever the driver is, even with no GPU to use.
        let is_nvidia =
            |name: &String| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u32>().is_ok());
        let has = |name: &str| files.iter().any(|file| file == name);
        if files.iter().any(is_nvidia) && !is_as_good(NVIDIA) && is_allotted(NVIDIA_VISIBLE) {
            Some(Self::Nvidia)
        } else if has("kfd") && !is_as_good(AMD) && is_allotted(AMD_VISIBLE) {
            Some(Self::Amd)
        } else {
            (has("dxg") && !is_real && is_allotted(NVIDIA_VISIBLE)).then_some(Self::Wsl)
        }
    }
}

impl fmt::Display for HiddenGpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Nvidia => {
                "an NVIDIA GPU is present, but Vulkan cannot reach it. Start a container with `graphics` \
                 in NVIDIA_DRIVER_CAPABILITIES (`-e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics`), \
                 and install the Vulkan loader (`libvulkan1`) and NVIDIA's ICD (`nvidia_icd.json`, from \
                 its driver). A GPU that is partitioned with MIG has no Vulkan at all"
            }
            Self::Amd => {
                "an AMD GPU is present, but Vulkan cannot reach it. Install Mesa's driver \
                 (`mesa-vulkan-drivers`), and give a container `/dev/dri`. Instinct cards have no Vulkan"
            }
            Self::Wsl => {
                "WSL2 shares a GPU, but Vulkan cannot reach it there. Run the Windows build of \
                 adapbridge to use it"
            }
        })
    }
}
