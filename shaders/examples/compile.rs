//! Has the first Vulkan driver compile a kernel, and runs nothing: `compile FILE.wgsl`.
//!
//! `scripts/gpu-counts` uses it with AMD's driver, which prints its machine code without a card.
//! wgpu cannot open such a device, so this calls Vulkan itself.

use std::{env, error::Error, fs};

use ash::vk;
use burn::tensor::wgpu::wgpu::naga::{self, back::spv, valid};

/// Translates as wgpu does for our kernels, with no checks added.
fn spirv(module: &naga::Module) -> Result<Vec<u32>, Box<dyn Error>> {
    let mut validator =
        valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
    let options = spv::Options {
        lang_version: (1, 3),
        fake_missing_bindings: true,
        force_loop_bounding: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    Ok(spv::write_vec(module, &validator.validate(module)?, &options, None)?)
}

fn binding(variable: &naga::GlobalVariable) -> Option<vk::DescriptorSetLayoutBinding<'static>> {
    let kind = match variable.space {
        naga::AddressSpace::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
        _ => vk::DescriptorType::STORAGE_BUFFER,
    };
    let binding = vk::DescriptorSetLayoutBinding::default().binding(variable.binding?.binding);
    Some(
        binding
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE),
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let text = fs::read_to_string(env::args().nth(1).ok_or("usage: compile FILE.wgsl")?)?;
    let module = naga::front::wgsl::parse_str(&text)?;
    let code = spirv(&module)?;
    let bindings: Vec<_> =
        module.global_variables.iter().filter_map(|(_, it)| binding(it)).collect();

    // SAFETY: each description outlives its call, and the process ends with all of the objects.
    unsafe {
        let (entry, version) = (ash::Entry::load()?, vk::API_VERSION_1_2);
        let application = vk::ApplicationInfo::default().api_version(version);
        let instance = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&instance, None)?;
        let card = *instance.enumerate_physical_devices()?.first().ok_or("there is no driver")?;
        let device = instance.create_device(card, &Default::default(), None)?;

        let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sets = [device.create_descriptor_set_layout(&set, None)?];
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let shader = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
        let stage =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let pipeline = vk::ComputePipelineCreateInfo::default()
            .stage(stage.module(shader).name(c"main"))
            .layout(device.create_pipeline_layout(&layout, None)?);
        device
            .create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None)
            .map_err(|it| it.1)?;
    }
    Ok(())
}
