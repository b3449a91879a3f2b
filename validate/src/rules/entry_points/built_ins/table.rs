//! What Vulkan asks of each built-in: its type, its stages and its storage class.

use super::super::workgroup_size;
use crate::Rule;
use crate::rules::prelude::*;
use spirea_ir::Module;

/// A requirement, and how the id of its VUID ends.
pub(super) type Cited<T> = (T, Option<&'static str>);

pub(super) struct Row {
    pub shape: Cited<Shape>,
    pub stages: Cited<Stages>,
    /// Empty for any.
    pub storage: Cited<&'static [StorageClass]>,
    /// The one storage class that some stages allow, where the built-in has two.
    pub directions: &'static [Cited<(Stages, StorageClass)>],
    /// Whether it is one of the vendors' built-ins, which have a rule of their own.
    pub is_vendor: bool,
}

/// The type of a built-in.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub accepts: fn(Type<'_>) -> bool,
    /// Follows "must be".
    pub description: &'static str,
    /// For a type that is checked where the built-in is used, the stages in which a variable may be an array of it.
    pub arrayed: Option<Stages>,
}

impl Shape {
    const fn arrayed_in(self, stages: Stages) -> Self {
        Self { arrayed: Some(stages), ..self }
    }
}

macro_rules! shapes {
    ($($name:ident = $description:literal, |$ty:pat_param| $accepts:expr;)*) => {
        $(const $name: Shape = Shape { accepts: |$ty| $accepts, description: $description, arrayed: None };)*
    };
}

fn is_vector(ty: Type<'_>, components: Class, count: u32) -> bool {
    ty.is(Class::VECTOR, components) && ty.width() == 32 && ty.count() == count
}

fn is_array(ty: Type<'_>, length: Option<u32>, element: Shape) -> bool {
    ty.is_sized_array() && length.is_none_or(|length| ty.count() == length) && (element.accepts)(ty.element())
}

shapes! {
    ANY = "of any type", |_| true;
    BOOL = "a bool", |ty| ty.is_bool();
    ANY_INT = "an integer", |ty| ty.is_int();
    INT = "an i32 or a u32", |ty| ty.is_int32();
    INT2 = "a vec2 of i32 or u32", |ty| is_vector(ty, Class::INT, 2);
    INT3 = "a vec3 of i32 or u32", |ty| is_vector(ty, Class::INT, 3);
    INT4 = "a vec4 of i32 or u32", |ty| is_vector(ty, Class::INT, 4);
    FLOAT = "an f32", |ty| ty.is_float32();
    FLOAT2 = "a vec2<f32>", |ty| is_vector(ty, Class::FLOAT, 2);
    FLOAT3 = "a vec3<f32>", |ty| is_vector(ty, Class::FLOAT, 3);
    FLOAT2_OR_3 = "a vec2<f32> or a vec3<f32>", |ty| (FLOAT2.accepts)(ty) || (FLOAT3.accepts)(ty);
    FLOAT4 = "a vec4<f32>", |ty| is_vector(ty, Class::FLOAT, 4);
    TRANSFORM = "a matrix with four columns of vec3<f32>", |ty| ty.is_matrix() && ty.count() == 4 && (FLOAT3.accepts)(ty.element());
    INTS = "an array of i32 or u32", |ty| is_array(ty, None, INT);
    INT2S = "an array of vec2 of i32 or u32", |ty| is_array(ty, None, INT2);
    INT3S = "an array of vec3 of i32 or u32", |ty| is_array(ty, None, INT3);
    FLOATS = "an array of f32", |ty| is_array(ty, None, FLOAT);
    FLOAT4S = "an array of vec4<f32>", |ty| is_array(ty, None, FLOAT4);
    FLOAT_GRID = "an array of arrays of f32", |ty| is_array(ty, None, FLOATS);
    TWO_FLOATS = "an array of two f32", |ty| is_array(ty, Some(2), FLOAT);
    FOUR_FLOATS = "an array of four f32", |ty| is_array(ty, Some(4), FLOAT);
    TWO_POINTS = "an array of two vec3<f32>", |ty| is_array(ty, Some(2), FLOAT3);
    THREE_POINTS = "an array of three vec3<f32>", |ty| is_array(ty, Some(3), FLOAT3);
}

const ALL: Stages = Stages::ALL;
const VERTEX: Stages = Stages::VERTEX;
const CONTROL: Stages = Stages::TESSELLATION_CONTROL;
const EVALUATION: Stages = Stages::TESSELLATION_EVALUATION;
const TESSELLATION: Stages = Stages::TESSELLATION;
const GEOMETRY: Stages = Stages::GEOMETRY;
const FRAGMENT: Stages = Stages::FRAGMENT;
const MESH: Stages = Stages::MESH;
const MESH_EXT: Stages = Stages::MESH_EXT;
const MESH_NV: Stages = Stages::MESH_NV;
const WORKGROUPS: Stages = workgroup_size::STAGES;
const TILED: Stages = FRAGMENT.or(Stages::COMPUTE);
/// The stages that see several vertices at once.
const PRIMITIVES: Stages = Stages::any(&[TESSELLATION, GEOMETRY, MESH]);
const VERTICES: Stages = VERTEX.or(PRIMITIVES);
/// The stages that can be the last before rasterization.
const LAST: Stages = VERTICES.without(CONTROL);
const HITS: Stages = Stages::ANY_HIT.or(Stages::CLOSEST_HIT);
const OBJECTS: Stages = HITS.or(Stages::INTERSECTION);
const RAYS: Stages = OBJECTS.or(Stages::MISS);

const IN: &[StorageClass] = &[StorageClass::Input];
const OUT: &[StorageClass] = &[StorageClass::Output];
const IN_OUT: &[StorageClass] = &[StorageClass::Input, StorageClass::Output];
const HEAP: &[StorageClass] = &[StorageClass::UniformConstant];

macro_rules! vuid {
    ($name:ident $number:literal) => {
        concat!("VUID-", stringify!($name), "-", stringify!($name), "-", $number)
    };
}

macro_rules! ending {
    () => {
        None
    };
    ($number:literal) => {
        Some($number)
    };
}

/// Makes a look-up function, and the VUIDs of each column. `=>` separates a requirement from its VUID's number.
///
/// A row with `if` is for modules that declare that extension. `also` names a VUID that is checked outside the table.
macro_rules! table {
    (fn $find:ident, $vuids:ident, is_vendor = $is_vendor:literal $(, also $also:expr)?; $(
        $name:ident $(if $extension:ident)?: $shape:expr $(=> $shape_id:literal)?, $stages:expr $(=> $stages_id:literal)?,
        $storage:expr $(=> $storage_id:literal)? $(, $direction:ident in $within:expr => $direction_id:literal)*;
    )*) => {
        fn $find(_module: &Module, built_in: BuiltIn) -> Option<&'static Row> {
            match built_in {
                $(BuiltIn::$name $(if _module.has_extension(Extension::$extension))? => Some(const { &Row {
                    shape: ($shape, ending!($($shape_id)?)),
                    stages: ($stages, ending!($($stages_id)?)),
                    storage: ($storage, ending!($($storage_id)?)),
                    directions: &[$((($within, StorageClass::$direction), Some($direction_id))),*],
                    is_vendor: $is_vendor,
                } }),)*
                _ => None,
            }
        }

        /// The VUIDs of types, of stages, of storage classes, and of all three.
        const $vuids: [&[&str]; 4] = [
            &[$($(vuid!($name $shape_id),)?)*],
            &[$($(vuid!($name $stages_id),)?)*],
            &[$($(vuid!($name $storage_id),)? $(vuid!($name $direction_id),)*)*],
            &[$($(vuid!($name $shape_id),)? $(vuid!($name $stages_id),)? $(vuid!($name $storage_id),)? $(vuid!($name $direction_id),)*)* $($also)?],
        ];
    };
}

pub(super) fn row(module: &Module, built_in: BuiltIn) -> Option<&'static Row> {
    common_row(module, built_in).or_else(|| vendor_row(module, built_in))
}

const SECTION: &str = "Vulkan: Built-In Variables";

pub(super) static TYPE: Rule = Rule {
    name: "built-in/type",
    section: SECTION,
    explanation: "A built-in has the type that Vulkan gives it.",
    vuids: COMMON_VUIDS[0],
};
pub(super) static STAGE: Rule = Rule {
    name: "built-in/stage",
    section: SECTION,
    explanation: "A built-in is used only in the stages that have it.",
    vuids: COMMON_VUIDS[1],
};
pub(super) static STORAGE: Rule = Rule {
    name: "built-in/storage-class",
    section: SECTION,
    explanation: "A built-in is in the storage class that its stage has it in.",
    vuids: COMMON_VUIDS[2],
};
pub(super) static VENDOR: Rule = Rule {
    name: "built-in/vendor",
    section: SECTION,
    explanation: "A vendor's built-in is used with the type, the stage and the storage class that Vulkan gives it.",
    vuids: VENDOR_VUIDS[3],
};

table! {
    fn common_row, COMMON_VUIDS, is_vendor = false;

    Position: FLOAT4.arrayed_in(PRIMITIVES) => "04321", VERTICES => "04318", IN_OUT => "04320", Output in VERTEX.or(MESH) => "04319";
    PointSize: FLOAT.arrayed_in(PRIMITIVES) => "04317", VERTICES => "04314", IN_OUT => "04316", Output in VERTEX => "04315";
    ClipDistance: FLOATS.arrayed_in(PRIMITIVES) => "04191", VERTICES.or(FRAGMENT) => "04187", IN_OUT => "04190",
        Output in VERTEX.or(MESH) => "04188", Input in FRAGMENT => "04189";
    CullDistance: FLOATS.arrayed_in(PRIMITIVES) => "04200", VERTICES.or(FRAGMENT) => "04196", IN_OUT => "04199",
        Output in VERTEX.or(MESH) => "04197", Input in FRAGMENT => "04198";
    PrimitiveId: INT.arrayed_in(ALL) => "04337", PRIMITIVES.or(FRAGMENT).or(OBJECTS) => "04330", IN_OUT => "04335",
        Input in TESSELLATION.or(FRAGMENT).or(OBJECTS) => "04334", Output in MESH_EXT => "04336";
    Layer: INT.arrayed_in(ALL) => "04276", LAST.or(FRAGMENT) => "04272", IN_OUT,
        Output in LAST => "04274", Input in FRAGMENT => "04275";
    ViewportIndex: INT.arrayed_in(ALL) => "04408", LAST.or(FRAGMENT) => "04404", IN_OUT,
        Output in LAST => "04406", Input in FRAGMENT => "04407";
    PrimitiveShadingRateKHR: INT.arrayed_in(MESH_EXT) => "04486", LAST.without(EVALUATION) => "04484", OUT => "04485";
    DeviceIndex: INT => "04206", ALL, IN => "04205";
    ViewIndex: INT => "04403", ALL.without(Stages::COMPUTE) => "04401", IN => "04402";

    VertexIndex: INT => "04400", VERTEX => "04398", IN => "04399";
    InstanceIndex: INT => "04265", VERTEX => "04263", IN => "04264";
    BaseVertex: INT => "04186", VERTEX => "04184", IN => "04185";
    BaseInstance: INT => "04183", VERTEX => "04181", IN => "04182";
    DrawIndex: INT => "04209", VERTEX.or(Stages::TASK).or(MESH) => "04207", IN => "04208";

    InvocationId: INT => "04259", CONTROL.or(GEOMETRY) => "04257", IN => "04258";
    PatchVertices: INT => "04310", TESSELLATION => "04308", IN => "04309";
    TessCoord: FLOAT3 => "04389", EVALUATION => "04387", IN => "04388";
    TessLevelOuter: FOUR_FLOATS => "04393", TESSELLATION => "04390", IN_OUT, Output in CONTROL => "04391", Input in EVALUATION => "04392";
    TessLevelInner: TWO_FLOATS => "04397", TESSELLATION => "04394", IN_OUT, Output in CONTROL => "04395", Input in EVALUATION => "04396";

    FragCoord: FLOAT4 => "04212", FRAGMENT => "04210", IN => "04211";
    PointCoord: FLOAT2 => "04313", FRAGMENT => "04311", IN => "04312";
    FrontFacing: BOOL => "04231", FRAGMENT => "04229", IN => "04230";
    HelperInvocation: BOOL => "04241", FRAGMENT => "04239", IN => "04240";
    FullyCoveredEXT: BOOL => "04234", FRAGMENT => "04232", IN => "04233";
    SampleId: INT => "04356", FRAGMENT => "04354", IN => "04355";
    SamplePosition: FLOAT2 => "04362", FRAGMENT => "04360", IN => "04361";
    SampleMask: INTS => "04359", FRAGMENT => "04357", IN_OUT => "04358";
    FragDepth: FLOAT => "04215", FRAGMENT => "04213", OUT => "04214";
    FragStencilRefEXT: ANY_INT => "04225", FRAGMENT => "04223", OUT => "04224";
    FragmentSizeNV if SPV_NV_shading_rate: INT2 => "04228", FRAGMENT => "04226", IN => "04227";
    InvocationsPerPixelNV if SPV_NV_shading_rate: INT => "04262", FRAGMENT => "04260", IN => "04261";
    FragSizeEXT: INT2 => "04222", FRAGMENT => "04220", IN => "04221";
    FragInvocationCountEXT: INT => "04219", FRAGMENT => "04217", IN => "04218";
    ShadingRateKHR: INT => "04492", FRAGMENT => "04490", IN => "04491";
    BaryCoordKHR: FLOAT3 => "04156", FRAGMENT => "04154", IN => "04155";
    BaryCoordNoPerspKHR: FLOAT3 => "04162", FRAGMENT => "04160", IN => "04161";
    TileOffsetQCOM: INT2 => "10628", TILED => "10626", IN => "10627";
    TileDimensionQCOM: INT3 => "10631", TILED => "10629", IN => "10630";
    TileApronSizeQCOM: INT2 => "10634", TILED => "10632", IN => "10633";

    NumWorkgroups: INT3 => "04298", WORKGROUPS => "04296", IN => "04297";
    WorkgroupSize: INT3 => "04427", WORKGROUPS, &[];
    WorkgroupId: INT3 => "04424", WORKGROUPS => "04422", IN => "04423";
    GlobalInvocationId: INT3 => "04238", WORKGROUPS => "04236", IN => "04237";
    LocalInvocationId: INT3 => "04283", WORKGROUPS => "04281", IN => "04282";
    LocalInvocationIndex: INT => "04286", WORKGROUPS => "04284", IN => "04285";
    NumSubgroups: INT => "04295", WORKGROUPS => "04293", IN => "04294";
    SubgroupId: INT => "04369", WORKGROUPS => "04367", IN => "04368";
    SubgroupSize: INT => "04383", ALL, IN => "04382";
    SubgroupLocalInvocationId: INT => "04381", ALL, IN => "04380";
    SubgroupEqMask: INT4 => "04371", ALL, IN => "04370";
    SubgroupGeMask: INT4 => "04373", ALL, IN => "04372";
    SubgroupGtMask: INT4 => "04375", ALL, IN => "04374";
    SubgroupLeMask: INT4 => "04377", ALL, IN => "04376";
    SubgroupLtMask: INT4 => "04379", ALL, IN => "04378";

    CullPrimitiveEXT: BOOL.arrayed_in(MESH_EXT), MESH_EXT => "07034", OUT => "07035";
    PrimitivePointIndicesEXT: INTS => "07044", MESH_EXT => "07041", OUT => "07043";
    PrimitiveLineIndicesEXT: INT2S => "07050", MESH_EXT => "07047", OUT => "07049";
    PrimitiveTriangleIndicesEXT: INT3S => "07056", MESH_EXT => "07053", OUT => "07055";

    LaunchIdKHR: INT3 => "04268", Stages::RAY_TRACING => "04266", IN => "04267";
    LaunchSizeKHR: INT3 => "04271", Stages::RAY_TRACING => "04269", IN => "04270";
    WorldRayOriginKHR: FLOAT3 => "04433", RAYS => "04431", IN => "04432";
    WorldRayDirectionKHR: FLOAT3 => "04430", RAYS => "04428", IN => "04429";
    RayTminKHR: FLOAT => "04353", RAYS => "04351", IN => "04352";
    RayTmaxKHR: FLOAT => "04350", RAYS => "04348", IN => "04349";
    IncomingRayFlagsKHR: INT => "04250", RAYS => "04248", IN => "04249";
    CullMaskKHR: INT => "06737", RAYS => "06735", IN => "06736";
    ObjectRayOriginKHR: FLOAT3 => "04304", OBJECTS => "04302", IN => "04303";
    ObjectRayDirectionKHR: FLOAT3 => "04301", OBJECTS => "04299", IN => "04300";
    ObjectToWorldKHR: TRANSFORM => "04307", OBJECTS => "04305", IN => "04306";
    WorldToObjectKHR: TRANSFORM => "04436", OBJECTS => "04434", IN => "04435";
    InstanceId: INT => "04256", OBJECTS => "04254", IN => "04255";
    InstanceCustomIndexKHR: INT => "04253", OBJECTS => "04251", IN => "04252";
    RayGeometryIndexKHR: INT => "04347", OBJECTS => "04345", IN => "04346";
    HitKindKHR: INT => "04244", HITS => "04242", IN => "04243";
    HitTNV: FLOAT => "04247", HITS => "04245", IN => "04246";
    HitTriangleVertexPositionsKHR: THREE_POINTS => "08749", HITS => "08747", IN => "08748";

    SMCountNV: INT => "04364", ALL, IN => "04363";
    SMIDNV: INT => "04366", ALL, IN => "04365";
    WarpsPerSMNV: INT => "04419", ALL, IN => "04418";
    WarpIDNV: INT => "04421", ALL, IN => "04420";
    CoreCountARM: INT => "07596", ALL, IN => "07595";
    CoreMaxIDARM: INT => "07598", ALL, IN => "07597";
    CoreIDARM: INT => "07600", ALL, IN => "07599";
    WarpMaxIDARM: INT => "07602", ALL, IN => "07601";
    WarpIDARM: INT => "07604", ALL, IN => "07603";

    SamplerHeapEXT: ANY, ALL, HEAP => "11239";
    ResourceHeapEXT: ANY, ALL, HEAP => "11241";
}

table! {
    fn vendor_row, VENDOR_VUIDS, is_vendor = true, also vuid!(ViewportMaskPerViewNV "04415");

    BaryCoordNoPerspAMD: FLOAT2 => "04159", FRAGMENT => "04157", IN => "04158";
    // Vulkan asks for three components here, and the SPIR-V extension for two.
    BaryCoordNoPerspCentroidAMD: FLOAT2_OR_3 => "04165", FRAGMENT => "04163", IN => "04164";
    BaryCoordNoPerspSampleAMD: FLOAT2 => "04168", FRAGMENT => "04166", IN => "04167";
    BaryCoordPullModelAMD: FLOAT3 => "04171", FRAGMENT => "04169", IN => "04170";
    BaryCoordSmoothAMD: FLOAT2 => "04174", FRAGMENT => "04172", IN => "04173";
    BaryCoordSmoothCentroidAMD: FLOAT2 => "04177", FRAGMENT => "04175", IN => "04176";
    BaryCoordSmoothSampleAMD: FLOAT2 => "04180", FRAGMENT => "04178", IN => "04179";
    ShaderIndexAMDX: INT => "09176", ALL, IN => "09175";

    ViewportMaskNV: INTS.arrayed_in(PRIMITIVES) => "04411", LAST.without(MESH_EXT) => "04409", OUT => "04410";
    PositionPerViewNV: FLOAT4S.arrayed_in(PRIMITIVES) => "04325", VERTICES.without(MESH_EXT) => "04322", IN_OUT => "04324",
        Output in VERTEX.or(MESH_NV) => "04323";
    ViewportMaskPerViewNV: INTS.arrayed_in(PRIMITIVES) => "04414", VERTICES.without(MESH_EXT) => "04412", OUT => "04413";
    ClipDistancePerViewNV: FLOAT_GRID.arrayed_in(MESH_NV) => "04195", MESH_NV => "04192", OUT => "04193";
    CullDistancePerViewNV: FLOAT_GRID.arrayed_in(MESH_NV) => "04204", MESH_NV => "04201", OUT => "04202";
    LayerPerViewNV: INTS.arrayed_in(MESH_NV) => "04280", MESH_NV => "04277", OUT => "04278";
    MeshViewCountNV: INT => "04289", MESH_NV.or(Stages::TASK_NV) => "04287", IN => "04288";
    MeshViewIndicesNV: INTS => "04292", MESH_NV.or(Stages::TASK_NV) => "04290", IN => "04291";
    PrimitiveCountNV: INT => "04329", MESH_NV => "04327", OUT => "04328";
    PrimitiveIndicesNV: INTS => "04340", MESH_NV => "04338", OUT => "04339";
    TaskCountNV: INT => "04386", Stages::TASK_NV => "04384", OUT => "04385";

    CurrentRayTimeNV: FLOAT => "04944", RAYS => "04942", IN => "04943";
    ClusterIDNV: INT => "10533", HITS => "10531", IN => "10532";
    HitIsSphereNV: BOOL => "10515", HITS => "10513", IN => "10514";
    HitIsLSSNV: BOOL => "10518", HITS => "10516", IN => "10517";
    HitSpherePositionNV: FLOAT3 => "10521", HITS => "10519", IN => "10520";
    HitSphereRadiusNV: FLOAT => "10524", HITS => "10522", IN => "10523";
    HitLSSPositionsNV: TWO_POINTS => "10527", HITS => "10525", IN => "10526";
    HitLSSRadiiNV: TWO_FLOATS => "10530", HITS => "10528", IN => "10529";
}
