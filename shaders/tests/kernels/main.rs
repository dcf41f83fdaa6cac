//! Every fused operation, on the CPU and on a wgpu adapter, against plain Burn tensor code.

mod adam;
mod attention;
mod cpu_precision;
mod devices;
mod layers;
mod mask;
mod precision;
mod rig;
mod vocabulary;
