//! Token ids, and their way to and from a device.

use burn::{
    backend::{Cube, ops::IntTensorOps},
    tensor::{DType, Device, Int, Tensor, TensorData},
};
use futures::{TryFutureExt, future};

use crate::{error::DeviceError, gpu};

/// The padding token. Nothing is ever padded, so it marks a row without a prediction.
pub const NONE: u32 = 0;
pub const START: u32 = 1;
pub const END: u32 = 2;
pub const UNKNOWN: u32 = 3;
/// Every id below this is a special token.
pub const FIRST_WORD: u32 = 4;

/// One 32-bit integer for each row of a packed matrix.
pub type Ids = Tensor<1, Int>;

pub fn ids(values: &[u32], device: &Device) -> Ids {
    let values: Vec<i32> = bytemuck::cast_slice(values).to_vec();
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), (device, DType::I32))
}

pub fn floats<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), (device, DType::F32))
}

pub async fn read_ids(ids: Ids) -> Result<Vec<u32>, DeviceError> {
    gpu::read(&ids.device(), ids.cast(DType::I32).into_data_async().map_ok(copied)).await
}

/// Reads `parts` one after another. From a GPU that takes a single read.
pub async fn read_joined(parts: Vec<Ids>) -> Result<Vec<u32>, DeviceError> {
    if parts.len() > 1 && gpu::is_gpu(&parts[0].device()) {
        let parts =
            parts.into_iter().map(|it| it.try_into_primitive::<Cube>().expect("on the GPU"));
        return read_ids(Tensor::from_primitive::<Cube>(Cube::int_cat(parts.collect(), 0))).await;
    }
    Ok(future::try_join_all(parts.into_iter().map(read_ids)).await?.concat())
}

pub async fn read_floats<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>, DeviceError> {
    gpu::read(&tensor.device(), tensor.into_data_async().map_ok(copied)).await
}

/// Copies the values out. This is part of a read, since Burn leaves the bytes on a GPU until then.
fn copied<T: bytemuck::Pod>(data: TensorData) -> Vec<T> {
    bytemuck::pod_collect_to_vec(data.as_bytes())
}
