//! SPIR-V versions and target environments.

use std::fmt;
use std::str::FromStr;

/// A version of SPIR-V, or of a client API.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

#[allow(missing_docs)]
impl Version {
    pub const V1_0: Self = Self::new(1, 0);
    pub const V1_1: Self = Self::new(1, 1);
    pub const V1_2: Self = Self::new(1, 2);
    pub const V1_3: Self = Self::new(1, 3);
    pub const V1_4: Self = Self::new(1, 4);
    pub const V1_5: Self = Self::new(1, 5);
    pub const V1_6: Self = Self::new(1, 6);
}

impl Version {
    /// The newest version of SPIR-V that Spirea knows.
    pub const LATEST: Self = Self::V1_6;

    /// `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Reads a header's version word.
    pub const fn from_word(word: u32) -> Self {
        Self::new((word >> 16) as u8, (word >> 8) as u8)
    }

    /// The header's version word.
    pub const fn word(self) -> u32 {
        (self.major as u32) << 16 | (self.minor as u32) << 8
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The client API that consumes a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Api {
    /// None: only the rules of SPIR-V itself apply.
    Universal,
    /// Vulkan.
    Vulkan,
    /// OpenCL, full profile.
    OpenCl,
    /// OpenCL, embedded profile.
    OpenClEmbedded,
    /// OpenGL.
    OpenGl,
}

/// A client API at one version: what `--target-env` names. The default is SPIR-V 1.6 with no API.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TargetEnv {
    name: &'static str,
    api: Api,
    api_version: Version,
    spirv_version: Version,
}

macro_rules! environments {
    ($($constant:ident = $name:literal, $api:ident $major:literal $minor:literal, $spirv:ident;)*) => {
        impl TargetEnv {
            $(#[doc = concat!("`", $name, "`")]
            pub const $constant: Self = Self {
                name: $name,
                api: Api::$api,
                api_version: Version::new($major, $minor),
                spirv_version: Version::$spirv,
            };)*

            /// Every environment.
            pub const ALL: &[Self] = &[$(Self::$constant),*];
        }
    };
}

environments! {
    SPIRV_1_0 = "spv1.0", Universal 1 0, V1_0;
    SPIRV_1_1 = "spv1.1", Universal 1 1, V1_1;
    SPIRV_1_2 = "spv1.2", Universal 1 2, V1_2;
    SPIRV_1_3 = "spv1.3", Universal 1 3, V1_3;
    SPIRV_1_4 = "spv1.4", Universal 1 4, V1_4;
    SPIRV_1_5 = "spv1.5", Universal 1 5, V1_5;
    SPIRV_1_6 = "spv1.6", Universal 1 6, V1_6;
    VULKAN_1_0 = "vulkan1.0", Vulkan 1 0, V1_0;
    VULKAN_1_1 = "vulkan1.1", Vulkan 1 1, V1_3;
    VULKAN_1_1_SPIRV_1_4 = "vulkan1.1spv1.4", Vulkan 1 1, V1_4;
    VULKAN_1_2 = "vulkan1.2", Vulkan 1 2, V1_5;
    VULKAN_1_3 = "vulkan1.3", Vulkan 1 3, V1_6;
    VULKAN_1_4 = "vulkan1.4", Vulkan 1 4, V1_6;
    OPENCL_1_2 = "opencl1.2", OpenCl 1 2, V1_0;
    OPENCL_2_0 = "opencl2.0", OpenCl 2 0, V1_0;
    OPENCL_2_1 = "opencl2.1", OpenCl 2 1, V1_0;
    OPENCL_2_2 = "opencl2.2", OpenCl 2 2, V1_2;
    OPENCL_1_2_EMBEDDED = "opencl1.2embedded", OpenClEmbedded 1 2, V1_0;
    OPENCL_2_0_EMBEDDED = "opencl2.0embedded", OpenClEmbedded 2 0, V1_0;
    OPENCL_2_1_EMBEDDED = "opencl2.1embedded", OpenClEmbedded 2 1, V1_0;
    OPENCL_2_2_EMBEDDED = "opencl2.2embedded", OpenClEmbedded 2 2, V1_2;
    OPENGL_4_0 = "opengl4.0", OpenGl 4 0, V1_0;
    OPENGL_4_1 = "opengl4.1", OpenGl 4 1, V1_0;
    OPENGL_4_2 = "opengl4.2", OpenGl 4 2, V1_0;
    OPENGL_4_3 = "opengl4.3", OpenGl 4 3, V1_0;
    OPENGL_4_5 = "opengl4.5", OpenGl 4 5, V1_0;
}

impl TargetEnv {
    /// The name on the command line, such as `vulkan1.3`.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// The client API.
    #[inline]
    pub const fn api(self) -> Api {
        self.api
    }

    /// The version of the client API.
    #[inline]
    pub const fn api_version(self) -> Version {
        self.api_version
    }

    /// The newest version of SPIR-V that the environment accepts.
    #[inline]
    pub const fn spirv_version(self) -> Version {
        self.spirv_version
    }

    /// Whether the API is Vulkan.
    #[inline]
    pub const fn is_vulkan(self) -> bool {
        matches!(self.api, Api::Vulkan)
    }

    /// Whether the API is OpenCL, in either profile.
    #[inline]
    pub const fn is_opencl(self) -> bool {
        matches!(self.api, Api::OpenCl | Api::OpenClEmbedded)
    }

    /// Whether the API is OpenGL.
    #[inline]
    pub const fn is_opengl(self) -> bool {
        matches!(self.api, Api::OpenGl)
    }
}

impl Default for TargetEnv {
    fn default() -> Self {
        Self::SPIRV_1_6
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl FromStr for TargetEnv {
    type Err = UnknownTargetEnv;

    fn from_str(name: &str) -> Result<Self, UnknownTargetEnv> {
        Self::ALL.iter().copied().find(|env| env.name == name).ok_or(UnknownTargetEnv)
    }
}

/// The name is not that of a [`TargetEnv`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct UnknownTargetEnv;

impl fmt::Display for UnknownTargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = TargetEnv::ALL.iter().map(|env| env.name).collect();
        write!(f, "the target environments are {}", names.join(", "))
    }
}

impl std::error::Error for UnknownTargetEnv {}
