//! Where an instruction came from: its source line and its debug scope.
//!
//! Both are stated by *markers*, instructions that hold for what follows them up to the end of the block.

use crate::spec::{Op, ShaderDebug};
use crate::view::{self, shader_debug};
use crate::{IdRef, Inst, InstRef, Text};

/// Continuations can repeat one string, so a small module can describe a huge file.
const MAX_FILE_BYTES: usize = 16 << 20;

/// What a marker states. Each kind holds until the next marker of the same kind.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Marker {
    /// `OpLine`, ended by `OpNoLine`.
    Line,
    /// `DebugLine`, ended by `DebugNoLine`.
    DebugLine,
    /// `DebugScope`, ended by `DebugNoScope`.
    Scope,
}

impl Marker {
    /// Every kind, in the order in which compilers write them.
    pub const ALL: [Self; 3] = [Self::Scope, Self::DebugLine, Self::Line];
}

/// The markers that are in force at some point.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Markers([Option<Inst>; 3]);

impl Markers {
    /// Those in force at `inst`. This walks back through its block; [`Markers::advance`] follows a walk in O(1).
    pub fn at(inst: InstRef<'_>) -> Self {
        let (mut markers, mut decided) = (Self::default(), [false; 3]);
        for earlier in std::iter::successors(inst.previous(), |inst| inst.previous()) {
            match earlier.marker() {
                Some((kind, _)) if decided[kind as usize] => {}
                Some((kind, _)) => {
                    decided[kind as usize] = true;
                    markers.advance(earlier);
                }
                None if earlier.opcode().is_terminator() || earlier.is_global() != inst.is_global() => break,
                None => {}
            }
        }
        markers
    }

    /// Moves past `inst`.
    #[inline]
    pub fn advance(&mut self, inst: InstRef<'_>) {
        match inst.marker() {
            Some((kind, starts)) => self.0[kind as usize] = starts.then_some(inst.handle()),
            None if inst.opcode().is_terminator() => *self = Self::default(),
            None => {}
        }
    }

    /// The marker of one kind.
    #[inline]
    pub fn get(self, kind: Marker) -> Option<Inst> {
        self.0[kind as usize]
    }
}

/// A place in a source file.
#[derive(Clone, Copy, Debug)]
pub struct SourceLine<'m> {
    /// The `OpLine` or `DebugLine` that states it.
    pub marker: InstRef<'m>,
    /// The file's name.
    pub file: Text<'m>,
    /// The line, from 1.
    pub line: u32,
    /// The column; 0 if the compiler gave none.
    pub column: u32,
}

impl<'m> SourceLine<'m> {
    /// What an `OpLine` or a `DebugLine` states.
    pub fn of(marker: InstRef<'m>) -> Option<Self> {
        if let Some(at) = marker.cast::<view::Line>() {
            return Some(Self { marker, file: string(at.file())?, line: at.line(), column: at.column() });
        }
        let at = marker.cast::<shader_debug::DebugLine>()?;
        let file = string(at.source().cast::<shader_debug::DebugSource>()?.file())?;
        let (line, column) = (at.line_start().const_u32()?, at.column_start().const_u32().unwrap_or(0));
        Some(Self { marker, file, line, column })
    }

    /// The whole file, if the module embeds it and it is at most 16 MiB.
    pub fn file_text(self) -> Option<String> {
        let file = match self.marker.cast::<view::Line>() {
            Some(at) => at.file(),
            None => shader_debug::DebugLine(self.marker).source().cast::<shader_debug::DebugSource>()?.file(),
        };
        let bytes = file.users().find_map(first_text).and_then(joined_text)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The text of the line, if the module embeds the file. `#line` directives in it are followed.
    pub fn line_text(self) -> Option<String> {
        let text = self.file_text()?;
        let (mut number, mut in_file, mut found) = (1u32, true, None);
        for line in text.lines() {
            if let Some((next, file)) = line_directive(line) {
                (number, in_file) = (next, file.map_or(in_file, |file| self.file == file));
                continue;
            }
            // The last match wins: compilers put a preamble before a `#line 1`.
            found = if in_file && number == self.line { Some(line) } else { found };
            number = number.saturating_add(1);
        }
        found.map(str::to_owned)
    }
}

/// A debug scope.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Scope<'m> {
    /// The `DebugFunction`, `DebugLexicalBlock` or other lexical scope.
    pub scope: IdRef<'m>,
    /// The `DebugInlinedAt` of the call through which the code got here.
    pub inlined_at: Option<IdRef<'m>>,
}

impl<'m> InstRef<'m> {
    /// Its number, if it belongs to a debug-info set. The sets agree on the instructions that they share.
    #[inline]
    pub fn debug_op(self) -> Option<ShaderDebug> {
        self.ext().filter(|(set, _)| set.is_debug_info()).map(|(_, number)| ShaderDebug(number))
    }

    /// If it is a marker: its kind, and whether it starts a line or a scope rather than ending one.
    #[inline]
    pub fn marker(self) -> Option<(Marker, bool)> {
        match self.opcode() {
            Op::Line => Some((Marker::Line, true)),
            Op::NoLine => Some((Marker::Line, false)),
            _ => match self.debug_op()? {
                ShaderDebug::DebugLine => Some((Marker::DebugLine, true)),
                ShaderDebug::DebugNoLine => Some((Marker::DebugLine, false)),
                ShaderDebug::DebugScope => Some((Marker::Scope, true)),
                ShaderDebug::DebugNoScope => Some((Marker::Scope, false)),
                _ => None,
            },
        }
    }

    /// Its place in the source, by `DebugLine` or else by `OpLine`. This walks back through its block.
    pub fn source_line(self) -> Option<SourceLine<'m>> {
        let markers = Markers::at(self);
        let stated = |kind| SourceLine::of(self.module().get(markers.get(kind)?)?);
        stated(Marker::DebugLine).or_else(|| stated(Marker::Line))
    }

    /// Its debug scope. This walks back through its block.
    pub fn debug_scope(self) -> Option<Scope<'m>> {
        let marker = shader_debug::DebugScope(self.module().get(Markers::at(self).get(Marker::Scope)?)?);
        Some(Scope { scope: marker.scope(), inlined_at: marker.inlined_at() })
    }
}

fn string(id: IdRef<'_>) -> Option<Text<'_>> {
    id.cast::<view::String>().map(view::String::string)
}

/// An `OpSource` or a `DebugSource` that holds text, with that text.
fn first_text(source: InstRef<'_>) -> Option<(InstRef<'_>, Text<'_>)> {
    let first = match source.cast::<view::Source>() {
        Some(source) => source.source()?,
        None if source.debug_op()? == ShaderDebug::DebugSource => string(shader_debug::DebugSource(source).text()?)?,
        None => return None,
    };
    (!first.is_empty()).then_some((source, first))
}

/// The text with its continuations.
fn joined_text((source, first): (InstRef<'_>, Text<'_>)) -> Option<Vec<u8>> {
    let rest = std::iter::successors(source.next(), |inst| inst.next()).map_while(|inst| {
        match inst.cast::<view::SourceContinued>() {
            Some(more) => Some(more.continued_source()),
            None => string(inst.cast::<shader_debug::DebugSourceContinued>()?.text()),
        }
    });
    let mut bytes = first.bytes().into_owned();
    for text in rest {
        bytes.extend_from_slice(&text.bytes());
        if bytes.len() > MAX_FILE_BYTES {
            return None;
        }
    }
    Some(bytes)
}

/// The number and the quoted file name of a `#line` directive.
fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((rest.split_whitespace().next()?.parse().ok()?, rest.split('"').nth(1)))
}
