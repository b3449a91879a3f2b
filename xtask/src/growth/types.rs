//! Types, constants, and their layout in buffers and locations.

use super::shader::{Id, Shader, Shape, emit};

pub const SHAPES: &[Shape] = &[
    Shape::new("types-and-constants", 4_000, types_and_constants),
    Shape::new("specialization-chain", 15_000, specialization_chain),
    Shape::new("wide-struct", 1_000, wide_struct).times(8),
    Shape::new("wide-local", 1_000, wide_local).times(8),
    Shape::new("insertions", 1_000, insertions).times(8),
    Shape::new("array-copies", 6_000, array_copies),
    Shape::new("nested-structs", 25, nested_structs).times(600),
    Shape::new("nested-arrays", 20_000, nested_arrays),
    // Thirty levels are as many as 32-bit offsets allow.
    Shape::new("doubling-layout", 3, doubling_layout).times(3_000),
    Shape::new("doubling-constants", 25, doubling_constants).times(600),
    Shape::new("decoration-groups", 1_000, decoration_groups).times(6),
    Shape::new("huge-arrays", 3_000, huge_arrays),
    Shape::new("huge-inputs", 3_000, huge_inputs),
    Shape::new("many-inputs", 6_000, many_inputs),
];

fn local_of(s: &mut Shader, ty: Id) -> Id {
    let pointer = s.global(format!("OpTypePointer Function {ty}"));
    s.local(pointer)
}

/// Arrays of every length, each in a variable that is indexed dynamically.
fn types_and_constants(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, number| {
        let length = s.constant(number + 2);
        let array = s.global(format!("OpTypeArray %uint {length}"));
        let variable = local_of(s, array);
        let written = s.value(format!("OpAccessChain %local_uint {variable} {value}"));
        emit!(s.code, "OpStore {written} {length}");
        let read = s.value(format!("OpAccessChain %local_uint {variable} %seed"));
        s.add_loaded(value, read)
    })
}

/// Each constant is computed from the one before it, twice over.
fn specialization_chain(s: &mut Shader, size: u32, value: Id) -> Id {
    let last = (0..size).fold(s.global("OpSpecConstant %uint 3"), |previous, number| {
        let chosen = s.global(format!("OpSpecConstant %uint {number}"));
        emit!(s.decorations, "OpDecorate {chosen} SpecId {number}");
        let square = s.global(format!("OpSpecConstantOp %uint IMul {previous} {previous}"));
        s.global(format!("OpSpecConstantOp %uint IAdd {square} {chosen}"))
    });
    s.focus = Some(last);
    s.value(format!("OpIAdd %uint {value} {last}"))
}

fn struct_of_words(s: &mut Shader, size: u32) -> Id {
    s.global(format!("OpTypeStruct{}", " %uint".repeat(size as usize)))
}

fn add_members(s: &mut Shader, size: u32, value: Id, pointer: &str, variable: Id) -> Id {
    (0..size).fold(value, |value, member| {
        let index = s.constant(member);
        let part = s.value(format!("OpAccessChain {pointer} {variable} {index}"));
        s.add_loaded(value, part)
    })
}

/// A buffer whose members are all named, decorated and read. Their offsets descend.
fn wide_struct(s: &mut Shader, size: u32, value: Id) -> Id {
    let block = struct_of_words(s, size);
    for member in 0..size {
        emit!(s.names, r#"OpMemberName {block} {member} "member{member}""#);
        emit!(s.decorations, "OpMemberDecorate {block} {member} Offset {}", 4 * (size - 1 - member));
        emit!(s.decorations, "OpMemberDecorate {block} {member} NonWritable");
    }
    let buffer = s.buffer(block);
    s.focus = Some(block);
    add_members(s, size, value, "%buffer_uint", buffer)
}

/// A variable whose members are written one by one, with a copy of the whole after each.
fn wide_local(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let ty = struct_of_words(s, size);
    let [original, copy] = [local_of(s, ty), local_of(s, ty)];
    for member in 0..size {
        let index = s.constant(member);
        let part = s.value(format!("OpAccessChain %local_uint {original} {index}"));
        value = s.square(value);
        emit!(s.code, "OpStore {part} {value}\nOpCopyMemory {copy} {original}");
    }
    add_members(s, size, value, "%local_uint", copy)
}

/// A structure that is built one member at a time, and then taken apart.
fn insertions(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let ty = struct_of_words(s, size);
    let whole = (0..size).fold(s.global(format!("OpUndef {ty}")), |whole, member| {
        value = s.square(value);
        s.value(format!("OpCompositeInsert {ty} {value} {whole} {member}"))
    });
    (0..size).fold(value, |value, member| {
        let part = s.value(format!("OpCompositeExtract %uint {whole} {member}"));
        s.value(format!("OpIAdd %uint {value} {part}"))
    })
}

/// An array that is copied from variable to variable, and indexed dynamically in each.
fn array_copies(s: &mut Shader, size: u32, mut value: Id) -> Id {
    let array = s.global("OpTypeArray %uint %c4");
    let pointer = s.global(format!("OpTypePointer Function {array}"));
    let mut whole = s.value(format!("OpCompositeConstruct {array} {value} %seed %c1 %c2"));
    for _ in 0..size {
        let variable = s.local(pointer);
        emit!(s.code, "OpStore {variable} {whole}");
        let element = s.value(format!("OpAccessChain %local_uint {variable} {value}"));
        value = s.add_loaded(value, element);
        whole = s.value(format!("OpLoad {array} {variable}"));
    }
    value
}

/// A buffer of structures, each of which holds the next `width` times. Its innermost word is read.
fn layered_buffer(s: &mut Shader, size: u32, value: Id, width: u32) -> Id {
    let (mut inner, mut block, mut bytes) = ("%uint".to_owned(), None, 4u64);
    for _ in 0..size {
        let outer = s.global(format!("OpTypeStruct{}", format!(" {inner}").repeat(width as usize)));
        for member in 0..width {
            emit!(s.decorations, "OpMemberDecorate {outer} {member} Offset {}", u64::from(member) * bytes);
        }
        (inner, block, bytes) = (outer.to_string(), Some(outer), bytes.saturating_mul(width.into()));
    }
    let Some(buffer) = block.map(|block| s.buffer(block)) else { return value };
    let path = format!(" {}", s.constant(width - 1)).repeat(size as usize);
    let word = s.value(format!("OpAccessChain %buffer_uint {buffer}{path}"));
    s.focus = Some(word);
    s.add_loaded(value, word)
}

fn nested_structs(s: &mut Shader, size: u32, value: Id) -> Id {
    layered_buffer(s, size, value, 1)
}

fn doubling_layout(s: &mut Shader, size: u32, value: Id) -> Id {
    layered_buffer(s, size, value, 2)
}

/// No limit applies to arrays in arrays. A chain of pointers leads in, one level at a time.
fn nested_arrays(s: &mut Shader, size: u32, value: Id) -> Id {
    let (mut inner, mut pointers) = ("%uint".to_owned(), vec!["%buffer_uint".to_owned()]);
    for _ in 0..size {
        inner = s.global(format!("OpTypeArray {inner} %c1")).to_string();
        emit!(s.decorations, "OpDecorate {inner} ArrayStride 4");
        pointers.push(s.global(format!("OpTypePointer StorageBuffer {inner}")).to_string());
    }
    let block = s.global(format!("OpTypeStruct {inner}"));
    emit!(s.decorations, "OpMemberDecorate {block} 0 Offset 0");
    let word = pointers.iter().rfold(s.buffer(block), |base, ty| s.value(format!("OpAccessChain {ty} {base} %c0")));
    s.focus = Some(word);
    s.add_loaded(value, word)
}

/// A constant that doubles at each level is stored in a variable, whose innermost array is indexed dynamically.
fn doubling_constants(s: &mut Shader, size: u32, value: Id) -> Id {
    let mut ty = s.global("OpTypeArray %uint %c2");
    let mut constant = s.global(format!("OpConstantComposite {ty} %c1 %c2"));
    for _ in 0..size {
        ty = s.global(format!("OpTypeStruct {ty} {ty}"));
        constant = s.global(format!("OpConstantComposite {ty} {constant} {constant}"));
    }
    let variable = local_of(s, ty);
    emit!(s.code, "OpStore {variable} {constant}");
    let word = s.value(format!("OpAccessChain %local_uint {variable}{} {value}", " %c1".repeat(size as usize)));
    s.focus = Some(constant);
    s.add_loaded(value, word)
}

/// A group for the offset of each member, one group on all members, and one on all values.
fn decoration_groups(s: &mut Shader, size: u32, value: Id) -> Id {
    fn group(s: &mut Shader, decoration: &str) -> Id {
        let [group] = s.ids();
        emit!(s.decorations, "OpDecorate {group} {decoration}\n{group} = OpDecorationGroup");
        group
    }
    let block = struct_of_words(s, size);
    let (mut members, mut values) = (String::new(), String::new());
    let buffer = s.buffer(block);
    let mut value = add_members(s, size, value, "%buffer_uint", buffer);
    for member in 0..size {
        let offset = group(s, &format!("Offset {}", 4 * member));
        emit!(s.decorations, "OpGroupMemberDecorate {offset} {block} {member}");
        value = s.square(value);
        members += &format!(" {block} {member}");
        values += &format!(" {value}");
    }
    let [on_members, on_values] = [group(s, "NonWritable"), group(s, "RelaxedPrecision")];
    emit!(s.decorations, "OpGroupMemberDecorate {on_members}{members}\nOpGroupDecorate {on_values}{values}");
    value
}

fn huge_array(s: &mut Shader) -> Id {
    let length = s.global(format!("OpConstant %uint {}", u32::MAX));
    s.global(format!("OpTypeArray %uint {length}"))
}

/// Buffers and variables of 2^32 - 1 elements.
fn huge_arrays(s: &mut Shader, size: u32, value: Id) -> Id {
    (0..size).fold(value, |value, _| {
        let [laid_out, plain] = [huge_array(s), huge_array(s)];
        let block = s.global(format!("OpTypeStruct {laid_out}"));
        emit!(s.decorations, "OpDecorate {laid_out} ArrayStride 4\nOpMemberDecorate {block} 0 Offset 0");
        let (buffer, variable) = (s.buffer(block), local_of(s, plain));
        let zeros = s.global(format!("OpConstantNull {plain}"));
        emit!(s.code, "OpStore {variable} {zeros}");
        s.focus = Some(zeros);
        let index = s.value(format!("OpAccessChain %buffer_uint {buffer} %c0 {value}"));
        let index = s.add_loaded(value, index);
        let element = s.value(format!("OpAccessChain %local_uint {variable} {index}"));
        s.add_loaded(index, element)
    })
}

/// Entry points with an input of 2^32 - 1 locations each.
fn huge_inputs(s: &mut Shader, size: u32, value: Id) -> Id {
    let input_word = s.global("OpTypePointer Input %uint");
    for number in 0..size {
        let array = huge_array(s);
        let pointer = s.global(format!("OpTypePointer Input {array}"));
        let input = s.global(format!("OpVariable {pointer} Input"));
        let [function, label, element, loaded, cell] = s.ids();
        emit!(s.entry_points, r#"OpEntryPoint Vertex {function} "vertex{number}" %data {input}"#);
        emit!(s.decorations, "OpDecorate {input} Location 0");
        emit!(
            s.functions,
            "{function} = OpFunction %void None %procedure
             {label} = OpLabel
             {element} = OpAccessChain {input_word} {input} %c1
             {loaded} = OpLoad %uint {element}
             {cell} = OpAccessChain %buffer_uint %data %c0 %c0
             OpStore {cell} {loaded}
             OpReturn
             OpFunctionEnd"
        );
    }
    value
}

/// One entry point with many inputs, in descending order of location.
fn many_inputs(s: &mut Shader, size: u32, value: Id) -> Id {
    let pointer = s.global("OpTypePointer Input %uint");
    (0..size).rfold(value, |value, location| {
        let input = s.global(format!("OpVariable {pointer} Input"));
        emit!(s.interface, "{input}");
        emit!(s.names, r#"OpName {input} "attribute""#);
        emit!(s.decorations, "OpDecorate {input} Location {location}");
        s.add_loaded(value, input)
    })
}
