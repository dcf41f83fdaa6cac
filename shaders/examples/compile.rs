//! Has the first Vulkan driver compile a WGSL file, and runs nothing: `compile FILE`.
//!
//! `scripts/gpu-counts` uses it with AMD's driver, which needs no card to print its machine code.

use std::{env, error::Error, fs, process};

use burn::tensor::wgpu::wgpu;
use futures::executor::block_on;

fn main() -> Result<(), Box<dyn Error>> {
    let text = fs::read_to_string(env::args().nth(1).ok_or("usage: compile FILE")?)?;
    let mut options = wgpu::InstanceDescriptor::new_without_display_handle();
    options.backends = wgpu::Backends::VULKAN;
    options.flags = wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER;
    let adapter = block_on(wgpu::Instance::new(options).request_adapter(&Default::default()))?;
    let required_features = adapter.features() & wgpu::Features::SHADER_F16;
    let wanted = wgpu::DeviceDescriptor { required_features, ..Default::default() };
    let (device, _queue) = block_on(adapter.request_device(&wanted))?;

    let source =
        wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text.into()) };
    // SAFETY: the shader is never run. Training leaves out the same checks.
    let module = unsafe {
        device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked())
    };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    // Closing the device would wait for a card that may not be there.
    process::exit(0)
}
