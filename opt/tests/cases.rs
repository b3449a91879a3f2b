//! Runs the before-and-after cases in `cases/`.
//!
//! A case starts with `; case: TITLE` and `; passes: NAME...`. Declarations that it needs beyond [`PRELUDE`] follow,
//! then `; before` and the code, then `; after` and the code that should result, or `; unchanged`. Code is the body of
//! `%main` after its first label, with `OpReturn` implied at the end, and then any other functions.
//!
//! Both modules must be valid. They are compared by their code and its decorations, whatever the numbers of their ids.

use pretty_assertions::assert_eq;
use spirea_ir::spec::{Category, Op, Section};
use spirea_ir::{Id, IdRef, InstRef, Module};
use spirea_opt::Pipeline;
use spirea_opt::passes::*;
use spirea_validate::{Options, validate};

const PRELUDE: &str = r#"
OpCapability Shader
OpCapability Linkage
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpDecorate %main LinkageAttributes "main" Export
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%i0 = OpConstant %int 0
%i1 = OpConstant %int 1
%i2 = OpConstant %int 2
%i3 = OpConstant %int 3
%u0 = OpConstant %uint 0
%u2 = OpConstant %uint 2
%f0 = OpConstant %float 0
%f1 = OpConstant %float 1
%undefined = OpUndef %int
%pair = OpTypeArray %int %i2
%local = OpTypePointer Function %int
%local_pair = OpTypePointer Function %pair
%private = OpTypePointer Private %int
%unary = OpTypeFunction %int %int
%out_int = OpTypePointer Output %int
%out_float = OpTypePointer Output %float
%out_vec3 = OpTypePointer Output %vec3
%out = OpVariable %out_int Output
%out_f = OpVariable %out_float Output
%out_v = OpVariable %out_vec3 Output
%signature = OpTypeFunction %void %bool %bool %int %int %float %vec3
"#;

const MAIN: &str = "
%main = OpFunction %void None %signature
%p = OpFunctionParameter %bool
%q = OpFunctionParameter %bool
%x = OpFunctionParameter %int
%y = OpFunctionParameter %int
%f = OpFunctionParameter %float
%v = OpFunctionParameter %vec3
%entry = OpLabel
";

fn add_pass(pipeline: Pipeline, name: &str) -> Pipeline {
    match name {
        "-O" => pipeline.then_all(Pipeline::performance()),
        "-Os" => pipeline.then_all(Pipeline::size()),
        "dead-branches" => pipeline.then(DeadBranches),
        "dead-code" => pipeline.then(DeadCode),
        "dead-functions" => pipeline.then(DeadFunctions),
        "forward-arrays" => pipeline.then(ForwardArrays),
        "if-conversion" => pipeline.then(IfConversion),
        "inline" => pipeline.then(Inline::EXHAUSTIVE),
        "merge-blocks" => pipeline.then(MergeBlocks),
        "merge-returns" => pipeline.then(MergeReturns),
        "promote-variables" => pipeline.then(PromoteVariables),
        "propagate-constants" => pipeline.then(PropagateConstants),
        "scalar-replacement" => pipeline.then(ScalarReplacement::default()),
        "simplify" => pipeline.then(Simplify::ALL),
        "unreachable-blocks" => pipeline.then(UnreachableBlocks),
        "unroll-loops" => pipeline.then(UnrollLoops),
        "write-only-variables" => pipeline.then(WriteOnlyVariables),
        _ => panic!("no pass is called {name}"),
    }
}

fn opcode_in(line: &str) -> Option<Op> {
    let name = line.split_whitespace().find(|word| word.starts_with("Op"))?;
    Op::all().iter().find(|row| row.name == name).map(|row| Op(row.opcode as u16))
}

fn assemble(title: &str, declarations: &str, code: &str) -> Module {
    let instructions = |text| str::lines(text).filter_map(|line| Some((opcode_in(line)?, line)));
    let code: Vec<_> = instructions(code).collect();
    let (mut globals, code): (Vec<_>, Vec<_>) = code.into_iter().partition(|(opcode, _)| *opcode == Op::Decorate);
    globals.extend(instructions(PRELUDE).chain(instructions(declarations)));
    globals.sort_by_key(|(opcode, _)| opcode.section());
    let (main, others) =
        code.split_at(code.iter().position(|(opcode, _)| *opcode == Op::Function).unwrap_or(code.len()));
    let end = if main.last().is_some_and(|(opcode, _)| opcode.is_terminator()) { "" } else { "OpReturn" };
    let join = |lines: &[(Op, &str)]| lines.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n");
    let text = [&join(&globals), MAIN, &join(main), end, "OpFunctionEnd", &join(others)].join("\n");
    let module = spirea_io::parse(text.as_bytes(), &Default::default())
        .unwrap_or_else(|errors| panic!("{title}: {errors}"))
        .module;
    validate(&module, &Options::default()).into_result().unwrap_or_else(|report| panic!("{title}: {report}"));
    module
}

/// Spells out code so that it reads the same whatever the numbers of its ids.
#[derive(Default)]
struct Canon {
    locals: Vec<Id>,
}

impl Canon {
    fn id(&mut self, id: IdRef<'_>) -> String {
        match id.def().expect("every id is defined") {
            _ if id.is_type() => id.as_type().to_string(),
            def if def.is_global() && def.opcode() == Op::Variable => id.to_string(),
            def if def.is_global() => format!("({})", self.inputs(def)),
            _ => {
                let number = self.locals.iter().position(|&known| known == id.id()).unwrap_or(self.locals.len());
                self.locals.extend((number == self.locals.len()).then_some(id.id()));
                format!("%{number}")
            }
        }
    }

    fn inputs(&mut self, inst: InstRef<'_>) -> String {
        let operands =
            inst.operands().filter(|operand| inst.first_input() == 0 || operand.position() + 1 != inst.first_input());
        let shown = operands.map(|operand| match operand.kind().category() {
            Category::Id => self.id(operand.id()),
            _ => format!("{:?}", operand.words()),
        });
        format!("{} {}", inst.title(), shown.collect::<Vec<_>>().join(" "))
    }

    fn code(module: &Module) -> String {
        let mut canon = Self::default();
        let line = |inst: InstRef<'_>| {
            let result = inst.result().filter(|_| !inst.ty().is_void());
            let decorations: Vec<_> = result.into_iter().flat_map(IdRef::decorations).map(|it| it.kind).collect();
            format!("{} {} {decorations:?}\n", result.map_or(String::new(), |id| canon.id(id)), canon.inputs(inst))
        };
        module.section(Section::Functions).map(line).collect()
    }
}

fn run_cases(file: &str) {
    for case in file.split("; case: ").skip(1) {
        let (title, rest) = case.split_once("\n; passes: ").expect("a case names its passes");
        let (passes, rest) = rest.split_once('\n').expect("a case has code");
        let (declarations, rest) = rest.split_once("; before\n").expect("a case has code");
        let (before, after) = match rest.split_once("; after\n") {
            Some((before, after)) => (before, Some(after)),
            None => (rest.split_once("; unchanged").expect("a case says what results").0, None),
        };
        let pipeline = passes.split(' ').fold(Pipeline::new(), add_pass).validate_after_all(Options::default());
        let mut module = assemble(title, declarations, before);
        let changed = pipeline.run(&mut module).unwrap_or_else(|error| panic!("{title}: {error}"));
        validate(&module, &Options::default()).into_result().unwrap_or_else(|report| panic!("{title}: {report}"));
        let expected = assemble(title, declarations, after.unwrap_or(before));
        assert_eq!(Canon::code(&module), Canon::code(&expected), "{title}");
        assert_eq!(changed, after.is_some(), "{title}");
    }
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            run_cases(include_str!(concat!("cases/", stringify!($name), ".spvasm")));
        }
    )*};
}

files!(
    dead_branches,
    dead_code,
    debug_info,
    if_conversion,
    inline,
    merge_blocks,
    merge_returns,
    promote_variables,
    propagate_constants,
    reuse,
    scalar_replacement,
    simplify,
    unroll_loops,
    variables
);
