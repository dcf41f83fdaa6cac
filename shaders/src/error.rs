use burn::tensor::ExecutionError;

use crate::device::HiddenGpu;

/// Why a device cannot be opened, or gave no result.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("no GPU can be used: {0}")]
    Unavailable(String),
    #[error("{0}. To do without the GPU, pass `--device cpu`")]
    Hidden(HiddenGpu),
    /// All that was on the GPU is gone, and this process cannot use it again.
    #[error("the GPU stopped working: {0}")]
    Lost(String),
    #[error("the device failed: {0}")]
    Failed(#[from] ExecutionError),
}
