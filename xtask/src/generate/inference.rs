//! Which instructions' result types follow from their operands. The grammars do not say.

/// Each row has an instruction set, a variant of the builder's `Infer`, and the instructions that it applies to.
const RULES: &[(&str, &str, &str)] = &[
    (
        "Core",
        "Like(0)",
        "SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod FmaKHR VectorTimesScalar \
         MatrixTimesScalar ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not \
         BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount LogicalEqual LogicalNotEqual LogicalOr \
         LogicalAnd LogicalNot DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse CopyObject \
         VectorInsertDynamic QuantizeToF16 Phi ExpectKHR FreezeKHR SubgroupFirstInvocationKHR SubgroupReadInvocationKHR",
    ),
    (
        "Core",
        "Like(1)",
        "Select CompositeInsert GroupBroadcast GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformShuffle \
         GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown GroupNonUniformQuadBroadcast \
         GroupNonUniformQuadSwap GroupNonUniformRotateKHR",
    ),
    (
        "Core",
        "Like(2)",
        "GroupIAdd GroupFAdd GroupFMin GroupUMin GroupSMin GroupFMax GroupUMax GroupSMax GroupNonUniformIAdd \
         GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul GroupNonUniformSMin GroupNonUniformUMin \
         GroupNonUniformFMin GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd \
         GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd GroupNonUniformLogicalOr \
         GroupNonUniformLogicalXor GroupIMulKHR GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR GroupBitwiseXorKHR \
         GroupLogicalAndKHR GroupLogicalOrKHR GroupLogicalXorKHR CooperativeMatrixMulAddKHR SDotAccSat UDotAccSat SUDotAccSat",
    ),
    (
        "Core",
        "Comparison",
        "IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered IEqual INotEqual UGreaterThan SGreaterThan \
         UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual \
         FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual \
         FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual",
    ),
    (
        "Core",
        "Bool",
        "Any All PtrEqual PtrNotEqual ImageSparseTexelsResident AtomicFlagTestAndSet GroupAll GroupAny GroupNonUniformElect \
         GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual GroupNonUniformInverseBallot \
         GroupNonUniformBallotBitExtract GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR SubgroupAllKHR SubgroupAnyKHR \
         SubgroupAllEqualKHR IsHelperInvocationEXT RayQueryProceedKHR ReportIntersectionKHR IsValidEvent IsValidReserveId \
         RayQueryGetIntersectionFrontFaceKHR RayQueryGetIntersectionCandidateAABBOpaqueKHR ConstantTrue ConstantFalse \
         SpecConstantTrue SpecConstantFalse",
    ),
    (
        "Core",
        "Pointee",
        "Load AtomicLoad AtomicExchange AtomicCompareExchange AtomicCompareExchangeWeak AtomicIIncrement AtomicIDecrement \
         AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFAddEXT \
         AtomicFMinEXT AtomicFMaxEXT",
    ),
    ("Core", "Scalar", "Dot VectorExtractDynamic"),
    ("Core", "Chain(1)", "AccessChain InBoundsAccessChain"),
    ("Core", "Chain(2)", "PtrAccessChain InBoundsPtrAccessChain"),
    ("Core", "Extract", "CompositeExtract"),
    ("Core", "Shuffle", "VectorShuffle"),
    ("Core", "Transpose", "Transpose"),
    ("Core", "Product", "VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix OuterProduct"),
    ("Core", "Twice", "IAddCarry ISubBorrow UMulExtended SMulExtended"),
    ("Core", "Call", "FunctionCall"),
    ("Core", "SampledImage", "SampledImage"),
    ("Core", "Image", "Image"),
    (
        "Core",
        "Texel(4)",
        "ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod ImageFetch \
         ImageGather ImageDrefGather",
    ),
    (
        "Core",
        "Texel(1)",
        "ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod",
    ),
    (
        "Core",
        "U32(1)",
        "ArrayLength UntypedArrayLengthKHR CooperativeMatrixLengthKHR GroupNonUniformBallotBitCount \
         GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB",
    ),
    ("Core", "U32(4)", "GroupNonUniformBallot SubgroupBallotKHR"),
    (
        "Glsl",
        "Like(0)",
        "Round RoundEven Trunc FAbs SAbs FSign SSign Floor Ceil Fract Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh \
         Asinh Acosh Atanh Atan2 Pow Exp Log Exp2 Log2 Sqrt InverseSqrt MatrixInverse Modf FMin UMin SMin FMax UMax SMax FClamp \
         UClamp SClamp FMix IMix Step SmoothStep Fma Frexp Ldexp Cross Normalize FaceForward Reflect Refract FindILsb FindSMsb \
         FindUMsb NMin NMax NClamp",
    ),
    ("Glsl", "Scalar", "Determinant Length Distance"),
    ("Glsl", "Twice", "ModfStruct"),
    ("Glsl", "Pointee", "InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset"),
    ("Glsl", "U32(1)", "PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16"),
    ("Glsl", "U32(2)", "UnpackDouble2x32"),
    ("Glsl", "F32(2)", "UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16"),
    ("Glsl", "F32(4)", "UnpackSnorm4x8 UnpackUnorm4x8"),
    ("OpenCl", "Scalar", "distance length fast_distance fast_length"),
    (
        "OpenCl",
        "Void",
        "vstoren vstore_half vstore_half_r vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r prefetch",
    ),
    ("OpenCl", "U32(1)", "printf"),
];

/// In OpenCL.std a result has the type of the first operand, except in these and in the rows above.
const OPENCL_EXPLICIT: &str =
    "ilogb nan u_upsample s_upsample vloadn vload_half vload_halfn vloada_halfn shuffle shuffle2";

pub fn rule(set: &str, instruction: &str) -> Option<&'static str> {
    let lists = |names: &str| names.split_whitespace().any(|name| name == instruction);
    match RULES.iter().find(|row| row.0 == set && lists(row.2)) {
        Some(row) => Some(row.1),
        None if set == "OpenCl" && !lists(OPENCL_EXPLICIT) || set == "AmdMinMax" => Some("Like(0)"),
        None if set.contains("Debug") || set.contains("Reflection") => Some("Void"),
        None => None,
    }
}
