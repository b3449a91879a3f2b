//! What a module is validated for.

use spirea_ir::spec::TargetEnv;

/// The target environment, and the relaxations and limits that `spirv-val` has as flags.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The environment whose rules apply.
    pub env: TargetEnv,
    /// The universal limits.
    pub limits: Limits,
    /// Allows variables that hold pointers, and functions that return them, under logical addressing.
    pub relax_logical_pointer: bool,
    /// Applies `VK_KHR_relaxed_block_layout`, as Vulkan 1.1 and later do anyway.
    pub relax_block_layout: bool,
    /// Applies `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// Applies `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Applies scalar layout to `Workgroup` blocks.
    pub workgroup_scalar_block_layout: bool,
    /// Checks no offsets or strides of blocks.
    pub skip_block_layout: bool,
    /// Allows storing a structure through a pointer to another with the same layout.
    pub relax_struct_store: bool,
    /// Allows `LocalSizeId` where the environment does not.
    pub allow_local_size_id: bool,
    /// Allows the `Offset` image operand where the environment does not.
    pub allow_offset_texture_operand: bool,
    /// Allows bit operations on other widths than 32 under Vulkan.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Allows what HLSL compilers emit before legalization, such as unused resources without bindings.
    /// This includes `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// Gives a valid module warnings for the breaches of Vulkan's rules that `spirv-val` accepts.
    pub pedantic: bool,
    /// Buffers and acceleration structures in a descriptor heap.
    pub buffer_descriptor: Option<DescriptorLayout>,
    /// Images and sampled images in a descriptor heap.
    pub image_descriptor: Option<DescriptorLayout>,
    /// Samplers in a descriptor heap.
    pub sampler_descriptor: Option<DescriptorLayout>,
    /// Tensors in a descriptor heap.
    pub tensor_descriptor: Option<DescriptorLayout>,
}

impl Options {
    /// The defaults for an environment.
    pub fn new(env: TargetEnv) -> Self {
        Self { env, ..Self::default() }
    }

    pub(crate) fn relaxes_logical_pointers(&self) -> bool {
        self.relax_logical_pointer || self.before_hlsl_legalization
    }
}

impl From<TargetEnv> for Options {
    fn from(env: TargetEnv) -> Self {
        Self::new(env)
    }
}

/// The size and the alignment, in bytes, that a device gives one kind of descriptor.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct DescriptorLayout {
    /// The size.
    pub size: u32,
    /// The alignment.
    pub alignment: u32,
}

/// The most that a module may have of each thing. The defaults are the specification's universal limits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Members of a structure.
    pub struct_members: u32,
    /// Structures nested in each other.
    pub struct_depth: u32,
    /// Variables in a function.
    pub local_variables: u32,
    /// Variables outside functions.
    pub global_variables: u32,
    /// Cases of a switch.
    pub switch_branches: u32,
    /// Parameters of a function.
    pub function_args: u32,
    /// Structured constructs nested in each other.
    pub control_flow_nesting_depth: u32,
    /// Indexes of an access chain.
    pub access_chain_indexes: u32,
    /// The header's id bound.
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 0x3F_FFFF,
        }
    }
}
