//! Launching hand-written WGSL through Burn's wgpu backend.
//!
//! A shader's storage bindings come in the order of its arguments, then its `Params` uniform.
//! Sizes are parameters, never constants, so a new batch compiles nothing.

#[cfg(feature = "tensor-cores")]
mod direct;
pub mod matmul;
#[cfg(feature = "tensor-cores")]
mod tensor_cores;
pub mod work;

use burn::{
    backend::{
        Cube, CubeDevice,
        wgpu::{CubeTensor, KernelSource, SourceKernel, SourceTemplate, into_contiguous},
    },
    cubecl::{
        CubeCount, CubeDim,
        client::Client,
        ir::{ElemType, FloatKind},
        prelude::KernelId,
        server::{Handle, KernelArguments, MetadataBindingInfo},
    },
    tensor::{Bytes, DType, Device, Tensor},
};

use crate::{device::failure, token::Ids};
pub use work::Groups;

/// `THREADS` of `common.wgsl`.
pub const THREADS: usize = 64;

/// A WGSL file, and the constants that it is compiled with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Shader {
    name: &'static str,
    source: Source,
    constants: Vec<(&'static str, usize)>,
    half: bool,
}

/// Equal to any other: a shader's name tells it apart, without hashing its text at each launch.
#[derive(Clone)]
struct Source(&'static str);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

impl std::hash::Hash for Source {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl std::fmt::Debug for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("WGSL")
    }
}

/// The shader made of the named files beside the calling one. The last holds `main`.
macro_rules! shader {
    ($($file:literal),+) => {
        crate::gpu::Shader::new(concat!(module_path!(), $("/", $file),+), concat!($(include_str!($file)),+))
    };
}
pub(crate) use shader;

impl Shader {
    pub fn new(name: &'static str, source: &'static str) -> Self {
        Self { name, source: Source(source), constants: Vec::new(), half: false }
    }

    pub fn constant(mut self, name: &'static str, value: usize) -> Self {
        self.constants.push((name, value));
        self
    }

    /// Makes the shader's type `Real` f16, and its constant `HALF` true.
    pub fn half(self, half: bool) -> Self {
        Self { half, ..self }
    }
}

impl KernelSource for Shader {
    fn source(&self) -> SourceTemplate {
        let constants = self.constants.iter().map(|(name, n)| format!("const {name} = {n}u;\n"));
        let precision = match self.half {
            true => "enable f16;\nalias Real = f16;\nconst HALF = true;\n",
            false => "alias Real = f32;\nconst HALF = false;\n",
        };
        SourceTemplate::new(precision)
            .add_template(constants.collect::<String>())
            .add_template(include_str!("common.wgsl"))
            .add_template(self.source.0)
    }

    fn id(&self) -> KernelId {
        KernelId::new::<Self>().info(self.clone())
    }

    fn lang(&self) -> &'static str {
        "wgsl"
    }
}

/// A shader's `Params` struct, a 32-bit word for each field but the last, `first_group`.
#[derive(Default)]
pub struct Params(Vec<u32>);

impl Params {
    /// Starts with the words of a nested struct, which WGSL aligns to 16 bytes.
    pub fn after(words: [u32; 4]) -> Self {
        Self(words.to_vec())
    }

    pub fn sizes<const N: usize>(mut self, sizes: [usize; N]) -> Self {
        self.0.extend(sizes.map(|size| size as u32));
        self
    }

    pub fn floats<const N: usize>(mut self, floats: [f32; N]) -> Self {
        self.0.extend(floats.map(f32::to_bits));
        self
    }
}

/// A device's queue and memory.
pub struct Gpu {
    client: Client,
    device: CubeDevice,
}

pub fn primitive<const D: usize>(tensor: &Tensor<D>) -> CubeTensor {
    let tensor = tensor.clone().without_autodiff().try_into_primitive::<Cube>();
    into_contiguous(tensor.expect("a tensor on the GPU"))
}

impl Gpu {
    pub fn of<const D: usize>(tensor: &Tensor<D>) -> Self {
        let CubeTensor { client, device, .. } = primitive(tensor);
        Self { client, device }
    }

    pub fn on(device: &Device) -> Self {
        Self::of(&Tensor::<1>::empty([1], device))
    }

    pub fn has_f16(&self) -> bool {
        self.client.properties().supports_type(ElemType::Float(FloatKind::F16))
    }

    /// Whether Burn compiles to WGSL here. Its SPIR-V and Metal compilers take no WGSL kernel.
    pub fn takes_wgsl(&self) -> bool {
        !cfg!(feature = "tensor-cores") || self.client.name() == "wgpu<wgsl>"
    }

    pub fn has_tensor_cores(&self) -> bool {
        let [half, full] = [FloatKind::F16, FloatKind::F32].map(ElemType::Float);
        let mut shapes = self.client.features().matmul.cmma.iter();
        !self.takes_wgsl() && shapes.any(|it| it.a_type == half && it.cd_type == full)
    }

    /// Overwrites all that `handle` holds.
    pub fn write(&self, handle: &Handle, values: Vec<f32>) {
        self.client.write(handle, Bytes::from_elems(values));
    }

    /// Gives back to the driver what CubeCL holds and does not use.
    #[cfg(not(target_family = "wasm"))]
    pub fn trim(&self) {
        // A failure is left for the next read to report.
        let _ = self.client.memory_cleanup();
    }

    pub fn floats<const D: usize>(&self, tensor: &Tensor<D>) -> Handle {
        primitive(tensor).handle
    }

    pub fn ids(&self, ids: &Ids) -> Handle {
        let ids = ids.clone().cast(DType::I32).try_into_primitive::<Cube>();
        into_contiguous(ids.expect("ids on the GPU")).handle
    }

    pub fn upload(&self, words: &[u32]) -> Handle {
        self.client.create_from_slice(bytemuck::cast_slice(words))
    }

    /// Room for `count` 32-bit values, not zeroed.
    pub fn empty(&self, count: usize) -> Handle {
        self.client.empty(4 * count)
    }

    /// Fills a binding that this launch does not read: no range may be bound twice.
    pub fn unused(&self) -> Handle {
        self.empty(16)
    }

    pub fn tensor<const D: usize>(&self, handle: Handle, shape: [usize; D]) -> Tensor<D> {
        Tensor::from_primitive::<Cube>(self.wrap(handle, shape, DType::F32))
    }

    pub fn id_tensor(&self, handle: Handle, count: usize) -> Ids {
        Tensor::from_primitive::<Cube>(self.wrap(handle, [count], DType::I32))
    }

    fn wrap<const D: usize>(&self, handle: Handle, shape: [usize; D], dtype: DType) -> CubeTensor {
        let (client, device) = (self.client.clone(), self.device.clone());
        CubeTensor::new_contiguous(client, device, shape.into(), handle, dtype)
    }

    /// Runs `groups`, numbered by `group_index` of `common.wgsl`, in as many dispatches and
    /// submissions as their work needs.
    pub fn launch(&self, shader: Shader, groups: Groups, buffers: &[&Handle], params: Params) {
        for dispatch in work::plan(groups) {
            if dispatch.submit_first {
                failure::submit(&self.client);
            }
            // The next read reports it.
            if failure::happened().is_some() {
                return;
            }
            let mut words = [&params.0[..], &[dispatch.groups.start as u32]].concat();
            words.resize(words.len().next_multiple_of(4), 0);
            #[cfg(feature = "tensor-cores")]
            if !self.takes_wgsl() {
                direct::dispatch(&self.client, &shader, dispatch.groups.len(), buffers, &words);
                continue;
            }
            let arguments = KernelArguments::new()
                .with_buffers(buffers.iter().map(|&handle| handle.clone().binding()).collect())
                .with_info(MetadataBindingInfo::custom(bytemuck::pod_collect_to_vec(&words)));
            let count = CubeCount::Static(dispatch.groups.len() as u32, 1, 1);
            // The shader's own `workgroup_size` counts; this one only labels the kernel.
            let kernel = SourceKernel::new(shader.clone(), CubeDim::new_1d(THREADS as u32));
            self.client.launch(Box::new(kernel), count, arguments);
        }
    }
}
