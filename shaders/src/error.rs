use burn::tensor::ExecutionError;

/// Why a device cannot be opened, or gave no result.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("no GPU can be used: {0}")]
    Unavailable(String),
    #[error(
        "an NVIDIA GPU is present, but Vulkan cannot reach it. Start a container with `graphics` in \
         NVIDIA_DRIVER_CAPABILITIES (`-e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics`), and \
         install the Vulkan loader (`libvulkan1`) and NVIDIA's ICD (`nvidia_icd.json`, from its \
         driver). To do without the GPU, pass `--device cpu`"
    )]
    NvidiaWithoutVulkan,
    /// All that was on the GPU is gone, and this process cannot use it again.
    #[error("the GPU stopped working: {0}")]
    Lost(String),
    #[error("the device failed: {0}")]
    Failed(#[from] ExecutionError),
}
