//! One dispatch of a compute shader, through Vulkan.

use anyhow::{Context, Result};
use ash::vk;
use std::ffi::CString;
use std::path::Path;

/// What a shader is run with.
#[derive(Clone, Default)]
pub struct Job {
    pub entry_point: String,
    pub workgroups: u32,
    pub buffers: Buffers,
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<u32>,
}

pub type Buffers = Vec<Vec<u32>>;

#[derive(Clone)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub is_uniform: bool,
    /// For each descriptor, an index into [`Job::buffers`].
    pub buffers: Vec<usize>,
}

impl Binding {
    /// One storage buffer in set 0.
    pub fn storage(binding: u32, buffer: usize) -> Self {
        Self { set: 0, binding, is_uniform: false, buffers: vec![buffer] }
    }

    fn descriptor_type(&self) -> vk::DescriptorType {
        if self.is_uniform { vk::DescriptorType::UNIFORM_BUFFER } else { vk::DescriptorType::STORAGE_BUFFER }
    }
}

/// A device with all of its Vulkan 1.3 features. It lasts as long as the process.
pub struct Driver {
    _library: ash::Entry,
    device: ash::Device,
    queue_family: u32,
    memory_type: u32,
    pub name: String,
    pub limits: vk::PhysicalDeviceLimits,
}

/// Destroys the objects of one dispatch, last first.
#[derive(Default)]
struct Cleanup<'d>(Vec<Box<dyn FnOnce() + 'd>>);

impl<'d> Cleanup<'d> {
    fn keep<T: Copy + 'd>(&mut self, object: T, destroy: impl FnOnce(T) + 'd) -> T {
        self.0.push(Box::new(move || destroy(object)));
        object
    }
}

impl Drop for Cleanup<'_> {
    fn drop(&mut self) {
        self.0.drain(..).rev().for_each(|destroy| destroy());
    }
}

impl Driver {
    /// Opens the first device, with this loader or the system's.
    pub fn open(loader: Option<&Path>) -> Result<Self> {
        // SAFETY: the library is a Vulkan loader and outlives the device, and the create infos outlive their calls.
        unsafe {
            let library = loader.map_or_else(|| ash::Entry::load(), |loader| ash::Entry::load_from(loader));
            let library = library.context("cannot load Vulkan")?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = library.create_instance(&info, None).context("found no Vulkan driver")?;
            let physical = *instance.enumerate_physical_devices()?.first().context("found no Vulkan device")?;

            let families = instance.get_physical_device_queue_family_properties(physical);
            let queue_family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let queue_family = queue_family.context("the device has no compute queue")? as u32;
            let mappable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let memory = instance.get_physical_device_memory_properties(physical);
            let memory_type = memory.memory_types_as_slice().iter().position(|ty| ty.property_flags.contains(mappable));

            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features =
                vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
            instance.get_physical_device_features2(physical, &mut features);
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);

            let properties = instance.get_physical_device_properties(physical);
            Ok(Self {
                device: instance.create_device(physical, &info, None)?,
                _library: library,
                queue_family,
                memory_type: memory_type.context("the device has no memory that the host can map")? as u32,
                name: properties.device_name_as_c_str()?.to_string_lossy().into_owned(),
                limits: properties.limits,
            })
        }
    }

    /// Runs a valid module `TIMES` times, each from the job's contents, and gives the buffers after each.
    pub fn run<const TIMES: usize>(&self, code: &[u32], job: &Job) -> Result<[Buffers; TIMES]> {
        let (device, mut cleanup) = (&self.device, Cleanup::default());
        // SAFETY: every handle comes from this device and is destroyed after the queue is idle. Each mapping is as
        // long as its contents, and is touched only while the queue is idle.
        unsafe {
            let buffers = job.buffers.iter().map(|words| self.buffer(words.len(), &mut cleanup));
            let (handles, mappings): (Vec<_>, Vec<_>) = buffers.collect::<Result<_>>()?;
            let (set_layouts, sets) = self.descriptors(job, &handles, &mut cleanup)?;
            let (layout, pipeline) = self.pipeline(code, job, &set_layouts, &mut cleanup)?;
            let commands = [self.record(job, layout, pipeline, &sets, &mut cleanup)?];

            let queue = device.get_device_queue(self.queue_family, 0);
            let mut results = [const { Vec::new() }; TIMES];
            for result in &mut results {
                mappings.iter().zip(&job.buffers).for_each(|(&mapping, words)| (*mapping).copy_from_slice(words));
                device.queue_submit(
                    queue,
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    vk::Fence::null(),
                )?;
                device.queue_wait_idle(queue)?;
                *result = mappings.iter().map(|&mapping| (*mapping).to_vec()).collect();
            }
            Ok(results)
        }
    }

    unsafe fn buffer<'d>(&'d self, words: usize, cleanup: &mut Cleanup<'d>) -> Result<(vk::Buffer, *mut [u32])> {
        let device = &self.device;
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
        unsafe {
            let info = vk::BufferCreateInfo::default().size(words as u64 * 4).usage(usage);
            let buffer = cleanup.keep(device.create_buffer(&info, None)?, |it| device.destroy_buffer(it, None));
            let size = device.get_buffer_memory_requirements(buffer).size;
            let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(self.memory_type);
            let memory = cleanup.keep(device.allocate_memory(&info, None)?, |it| device.free_memory(it, None));
            device.bind_buffer_memory(buffer, memory, 0)?;
            let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            Ok((buffer, std::ptr::slice_from_raw_parts_mut(start.cast(), words)))
        }
    }

    unsafe fn descriptors<'d>(
        &'d self,
        job: &Job,
        buffers: &[vk::Buffer],
        cleanup: &mut Cleanup<'d>,
    ) -> Result<(Vec<vk::DescriptorSetLayout>, Vec<vk::DescriptorSet>)> {
        let device = &self.device;
        let describe = |binding: &Binding| {
            (vk::DescriptorSetLayoutBinding::default().binding(binding.binding))
                .descriptor_type(binding.descriptor_type())
                .descriptor_count(binding.buffers.len() as u32)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let pool_size = |binding: &Binding| vk::DescriptorPoolSize {
            ty: binding.descriptor_type(),
            descriptor_count: binding.buffers.len() as u32,
        };
        unsafe {
            let mut layouts = Vec::new();
            for set in 0..=job.bindings.iter().map(|binding| binding.set).max().unwrap_or(0) {
                let bindings: Vec<_> = job.bindings.iter().filter(|binding| binding.set == set).map(describe).collect();
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
                let layout = device.create_descriptor_set_layout(&info, None)?;
                layouts.push(cleanup.keep(layout, |it| device.destroy_descriptor_set_layout(it, None)));
            }
            let sizes: Vec<_> = job.bindings.iter().map(pool_size).collect();
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
            let pool = device.create_descriptor_pool(&info, None)?;
            cleanup.keep(pool, |it| device.destroy_descriptor_pool(it, None));
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let sets = device.allocate_descriptor_sets(&info)?;
            for binding in &job.bindings {
                let whole = |&at: &usize| vk::DescriptorBufferInfo::default().buffer(buffers[at]).range(vk::WHOLE_SIZE);
                let infos: Vec<_> = binding.buffers.iter().map(whole).collect();
                let write = (vk::WriteDescriptorSet::default().dst_set(sets[binding.set as usize]))
                    .dst_binding(binding.binding)
                    .descriptor_type(binding.descriptor_type())
                    .buffer_info(&infos);
                device.update_descriptor_sets(&[write], &[]);
            }
            Ok((layouts, sets))
        }
    }

    unsafe fn pipeline<'d>(
        &'d self,
        code: &[u32],
        job: &Job,
        sets: &[vk::DescriptorSetLayout],
        cleanup: &mut Cleanup<'d>,
    ) -> Result<(vk::PipelineLayout, vk::Pipeline)> {
        let (device, name) = (&self.device, CString::new(job.entry_point.as_str())?);
        let (stage_flags, size) = (vk::ShaderStageFlags::COMPUTE, job.push_constants.len() as u32 * 4);
        let ranges = Vec::from_iter((size > 0).then_some(vk::PushConstantRange { stage_flags, offset: 0, size }));
        unsafe {
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges);
            let layout = device.create_pipeline_layout(&info, None)?;
            cleanup.keep(layout, |it| device.destroy_pipeline_layout(it, None));
            let shader = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            cleanup.keep(shader, |it| device.destroy_shader_module(it, None));
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(stage_flags).module(shader).name(&name);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = pipelines.map_err(|(_, error)| error).context("the driver refuses the shader")?[0];
            Ok((layout, cleanup.keep(pipeline, |it| device.destroy_pipeline(it, None))))
        }
    }

    unsafe fn record<'d>(
        &'d self,
        job: &Job,
        layout: vk::PipelineLayout,
        pipeline: vk::Pipeline,
        sets: &[vk::DescriptorSet],
        cleanup: &mut Cleanup<'d>,
    ) -> Result<vk::CommandBuffer> {
        let device = &self.device;
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.queue_family);
            let pool =
                cleanup.keep(device.create_command_pool(&info, None)?, |it| device.destroy_command_pool(it, None));
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, sets, &[]);
            if !job.push_constants.is_empty() {
                let bytes = bytemuck::cast_slice(&job.push_constants);
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, bytes);
            }
            device.cmd_dispatch(commands, job.workgroups, 1, 1);
            let written = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::SHADER_WRITE);
            let to_host = [written.dst_access_mask(vk::AccessFlags::HOST_READ)];
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(commands, from, to, Default::default(), &to_host, &[], &[]);
            device.end_command_buffer(commands)?;
            Ok(commands)
        }
    }
}
