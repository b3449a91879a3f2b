//! The flags that say how assembly is read and what a module is validated for.

use spirea::TargetEnv;
use spirea::io::AssembleOptions;
use spirea::validate::{DescriptorLayout, Options};

#[derive(clap::Args)]
pub struct Assembly {
    /// The environment, such as vulkan1.3, spv1.5 or opencl2.2. It gives assembly its version [default: spv1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<TargetEnv>,
    /// In assembly, make %12 id 12, and let named ids fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
}

impl Assembly {
    pub fn options(&self) -> AssembleOptions {
        AssembleOptions { env: self.target_env, preserve_numeric_ids: self.preserve_numeric_ids }
    }
}

macro_rules! validation_flags {
    (
        switches { $($(#[$switch_doc:meta])* $switch:ident = $switch_flag:literal,)* }
        limits { $($(#[$limit_doc:meta])* $limit:ident = $limit_flag:literal,)* }
        layouts { $($(#[$layout_doc:meta])* $layout:ident = $layout_flag:literal,)* }
    ) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "Validation")]
        pub struct Validation {
            #[command(flatten)]
            assembly: Assembly,
            $($(#[$switch_doc])* #[arg(long = $switch_flag)] $switch: bool,)*
            $($(#[$limit_doc])* #[arg(long = $limit_flag, value_name = "N")] $limit: Option<u32>,)*
            $($(#[$layout_doc])*
            #[arg(long = $layout_flag, value_name = "SIZE:ALIGN", value_parser = descriptor_layout)]
            $layout: Option<DescriptorLayout>,)*
        }

        impl Validation {
            pub fn assembly(&self) -> AssembleOptions {
                self.assembly.options()
            }

            pub fn options(&self) -> Options {
                let mut options = Options::new(self.assembly.target_env.unwrap_or_default());
                $(options.$switch = self.$switch;)*
                $(options.limits.$limit = self.$limit.unwrap_or(options.limits.$limit);)*
                $(options.$layout = self.$layout;)*
                options
            }
        }
    };
}

validation_flags! {
    switches {
        /// Allow variables that hold pointers, and functions that return them, under logical addressing
        relax_logical_pointer = "relax-logical-pointer",
        /// Apply VK_KHR_relaxed_block_layout, as Vulkan 1.1 and later do anyway
        relax_block_layout = "relax-block-layout",
        /// Apply VK_KHR_uniform_buffer_standard_layout
        uniform_buffer_standard_layout = "uniform-buffer-standard-layout",
        /// Apply VK_EXT_scalar_block_layout
        scalar_block_layout = "scalar-block-layout",
        /// Apply scalar layout to Workgroup blocks
        workgroup_scalar_block_layout = "workgroup-scalar-block-layout",
        /// Check no offsets or strides of blocks
        skip_block_layout = "skip-block-layout",
        /// Allow storing a structure through a pointer to another with the same layout
        relax_struct_store = "relax-struct-store",
        /// Allow LocalSizeId where the environment does not
        allow_local_size_id = "allow-localsizeid",
        /// Allow the Offset image operand where the environment does not
        allow_offset_texture_operand = "allow-offset-texture-operand",
        /// Allow bit operations on other widths than 32 under Vulkan
        allow_vulkan_32_bit_bitwise = "allow-vulkan-32-bit-bitwise",
        /// Allow what HLSL compilers emit before legalization
        before_hlsl_legalization = "before-hlsl-legalization",
    }
    limits {
        /// The most members of a structure
        struct_members = "max-struct-members",
        /// The most structures nested in each other
        struct_depth = "max-struct-depth",
        /// The most variables in a function
        local_variables = "max-local-variables",
        /// The most variables outside functions
        global_variables = "max-global-variables",
        /// The most cases of a switch
        switch_branches = "max-switch-branches",
        /// The most parameters of a function
        function_args = "max-function-args",
        /// The most structured constructs nested in each other
        control_flow_nesting_depth = "max-control-flow-nesting-depth",
        /// The most indexes of an access chain
        access_chain_indexes = "max-access-chain-indexes",
        /// The highest id bound
        id_bound = "max-id-bound",
    }
    layouts {
        /// Buffers and acceleration structures in a descriptor heap
        buffer_descriptor = "buffer-descriptor-layout",
        /// Images and sampled images in a descriptor heap
        image_descriptor = "image-descriptor-layout",
        /// Samplers in a descriptor heap
        sampler_descriptor = "sampler-descriptor-layout",
        /// Tensors in a descriptor heap
        tensor_descriptor = "tensor-descriptor-layout",
    }
}

fn descriptor_layout(text: &str) -> Result<DescriptorLayout, &'static str> {
    let (size, alignment) = text.split_once(':').unwrap_or_default();
    match (size.parse(), alignment.parse::<u32>()) {
        (Ok(size @ 1..), Ok(alignment)) if alignment.is_power_of_two() => Ok(DescriptorLayout { size, alignment }),
        _ => Err("expected a size above 0 and an alignment that is a power of two, such as 32:8"),
    }
}
