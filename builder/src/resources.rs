//! Structures, explicit layout, and the global variables of a shader's interface.

use crate::state::State;
use crate::{Builder, LayoutRules, Ty, Value};
use spirea_ir::analysis::layout::Layouts;
use spirea_ir::spec::{BuiltIn, Decoration, Op, StorageClass};
use spirea_ir::{At, Id, Type};

impl Builder {
    /// A named structure that is distinct from every other, whatever its members.
    #[track_caller]
    pub fn structure(&self, name: &str, members: &[(&str, Ty)]) -> Ty {
        let types: Vec<u32> = members.iter().map(|member| member.1.0.0).collect();
        let ty = Ty(self.enter().nominal(Op::TypeStruct, &types));
        self.name_unless_empty(ty.0, name);
        for (index, &(name, _)) in (0..).zip(members).filter(|(_, member)| !member.0.is_empty()) {
            self.member_name(ty, index, name);
        }
        ty
    }

    /// The twin of a type that has offsets and strides by `rules`, down to its last member, with column-major matrices.
    ///
    /// The type itself stays as it is, for variables that must have no layout. A type without arrays and structures is
    /// its own twin.
    #[track_caller]
    pub fn laid_out(&self, ty: Ty, rules: LayoutRules) -> Ty {
        self.enter().lay_out(ty, rules)
    }

    /// A structure with the `Block` decoration, laid out by `rules`.
    #[track_caller]
    pub fn block(&self, name: &str, rules: LayoutRules, members: &[(&str, Ty)]) -> Ty {
        let members: Vec<_> = members.iter().map(|&(name, ty)| (name, self.laid_out(ty, rules))).collect();
        let block = self.structure(name, &members);
        self.enter().decorate_layout(block.0, rules, &mut Layouts::new(rules));
        self.decorate(block, Decoration::Block);
        block
    }

    /// A pointer to a new global variable. An empty name gives it none.
    #[track_caller]
    pub fn global(&self, name: &str, storage_class: StorageClass, ty: Ty) -> Value {
        self.variable(name, storage_class, ty, None)
    }

    /// As [`Builder::global`], with a constant as its first value.
    #[track_caller]
    pub fn global_with(&self, name: &str, storage_class: StorageClass, initializer: Value) -> Value {
        self.variable(name, storage_class, self.type_of(initializer), Some(initializer))
    }

    #[track_caller]
    fn variable(&self, name: &str, storage_class: StorageClass, ty: Ty, initializer: Option<Value>) -> Value {
        let pointer = self.type_pointer(storage_class, ty);
        let inputs: Vec<u32> = [storage_class.0].into_iter().chain(initializer.map(|value| value.0.0)).collect();
        let variable = self.enter().define(At::Global, Op::Variable, pointer.0, &inputs);
        self.name_unless_empty(variable, name);
        Value(variable)
    }

    /// An input of the stage, at a location.
    #[track_caller]
    pub fn input(&self, name: &str, location: u32, ty: Ty) -> Value {
        self.decorated(self.global(name, StorageClass::Input, ty), Decoration::Location, location)
    }

    /// An output of the stage, at a location.
    #[track_caller]
    pub fn output(&self, name: &str, location: u32, ty: Ty) -> Value {
        self.decorated(self.global(name, StorageClass::Output, ty), Decoration::Location, location)
    }

    /// A built-in input or output.
    #[track_caller]
    pub fn built_in(&self, built_in: BuiltIn, storage_class: StorageClass, ty: Ty) -> Value {
        self.decorated(self.global(&built_in.to_string(), storage_class, ty), Decoration::BuiltIn, built_in.0)
    }

    /// A variable that a descriptor binds: an image or a sampler in `UniformConstant`, or a [`Builder::block`].
    #[track_caller]
    pub fn resource(&self, name: &str, set: u32, binding: u32, storage_class: StorageClass, ty: Ty) -> Value {
        let variable = self.decorated(self.global(name, storage_class, ty), Decoration::DescriptorSet, set);
        self.decorated(variable, Decoration::Binding, binding)
    }

    /// A storage buffer with these members, in std430 layout.
    #[track_caller]
    pub fn storage_buffer(&self, name: &str, set: u32, binding: u32, members: &[(&str, Ty)]) -> Value {
        self.resource(name, set, binding, StorageClass::StorageBuffer, self.block(name, LayoutRules::Std430, members))
    }

    /// A uniform buffer with these members, in std140 layout.
    #[track_caller]
    pub fn uniform_buffer(&self, name: &str, set: u32, binding: u32, members: &[(&str, Ty)]) -> Value {
        self.resource(name, set, binding, StorageClass::Uniform, self.block(name, LayoutRules::Std140, members))
    }

    /// Push constants with these members, in std430 layout.
    #[track_caller]
    pub fn push_constants(&self, name: &str, members: &[(&str, Ty)]) -> Value {
        self.global(name, StorageClass::PushConstant, self.block(name, LayoutRules::Std430, members))
    }

    #[track_caller]
    fn decorated(&self, variable: Value, decoration: Decoration, parameter: u32) -> Value {
        self.decorate(variable, (decoration, parameter));
        variable
    }
}

fn parts(ty: Type<'_>) -> Vec<Type<'_>> {
    if ty.is_array() { vec![ty.element()] } else { ty.members().collect() }
}

fn is_aggregate(ty: Type<'_>) -> bool {
    ty.is_array() || ty.is_struct()
}

impl State {
    /// A type that interning never hands out.
    fn nominal(&mut self, opcode: Op, inputs: &[u32]) -> Id {
        let id = self.define(At::Global, opcode, Id(0), inputs);
        self.module.keep_distinct(id);
        id
    }

    fn lay_out(&mut self, root: Ty, rules: LayoutRules) -> Ty {
        let twin = |state: &Self, ty: Type<'_>| {
            if is_aggregate(ty) { state.laid_out.get(&(Ty(ty.id()), rules)).copied() } else { Some(Ty(ty.id())) }
        };
        let (mut pending, mut layouts) = (vec![root.0], Layouts::new(rules));
        while let Some(&id) = pending.last().filter(|_| self.error.is_none()) {
            let (ty, waiting) = (self.module.id(id).as_type(), pending.len());
            if twin(self, ty).is_some() {
                pending.pop();
                continue;
            }
            let shallower = parts(ty).into_iter().filter(|part| part.depth() < ty.depth());
            pending.extend(shallower.filter(|&part| twin(self, part).is_none()).map(Type::id));
            if pending.len() > waiting {
                continue;
            }
            let mut inputs: Vec<u32> =
                parts(ty).into_iter().map(|part| twin(self, part).map_or(part.id(), Id::from).0).collect();
            inputs.extend(ty.length().map(|length| length.id().0));
            let is_name = |opcode| matches!(opcode, Op::Name | Op::MemberName);
            let names = ty.as_id().annotations().filter(|inst| is_name(inst.opcode()));
            let names: Vec<_> = names.map(|inst| (inst.opcode(), inst.words()[1..].to_vec())).collect();

            let made = self.nominal(ty.opcode(), &inputs);
            names.into_iter().for_each(|(opcode, rest)| _ = self.insert(At::Global, opcode, &[made.0], &rest));
            self.decorate_layout(made, rules, &mut layouts);
            self.laid_out.insert((Ty(id), rules), Ty(made));
        }
        twin(self, self.module.id(root.0).as_type()).unwrap_or(root)
    }

    /// Decorates an array or a structure whose parts have their layout.
    fn decorate_layout(&mut self, id: Id, rules: LayoutRules, layouts: &mut Layouts) {
        let ty = self.module.id(id).as_type();
        if ty.is_array() {
            let stride = layouts.array_stride(ty.element());
            let stride = self.bytes(stride);
            self.insert(At::Global, Op::Decorate, &[], &[id.0, Decoration::ArrayStride.0, stride]);
        } else {
            for (member, placed) in (0..).zip(layouts.place_members(ty.members())) {
                let offset = self.bytes(placed.offset);
                let mut decorate = |words: &[u32]| self.insert(At::Global, Op::MemberDecorate, &[id.0, member], words);
                decorate(&[Decoration::Offset.0, offset]);
                if let Some(matrix) = placed.matrix {
                    decorate(&[Decoration::ColMajor.0]);
                    decorate(&[Decoration::MatrixStride.0, matrix.stride]);
                }
            }
        }
        self.laid_out.insert((Ty(id), rules), Ty(id));
    }

    fn bytes(&mut self, bytes: u64) -> u32 {
        bytes.try_into().unwrap_or_else(|_| {
            self.fail(format_args!("an offset or a stride of {bytes} bytes does not fit 32 bits")).0
        })
    }
}
