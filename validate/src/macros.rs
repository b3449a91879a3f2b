//! The small language that rules are written in.

/// Declares a file's rules, and `RULES` with all of them.
///
/// A row has the stable name, the section of the specification, a one-line explanation, and any VUIDs.
macro_rules! rules {
    ($($rule:ident = $name:literal, $section:literal, $explanation:literal $(, $vuid:literal)*;)*) => {
        $(pub(crate) static $rule: $crate::Rule =
            $crate::Rule { name: $name, section: $section, explanation: $explanation, vuids: &[$($vuid),*] };)*
        const RULES: &[&$crate::Rule] = &[$(&$rule),*];
    };
}

/// Lists which function checks which opcodes. The function takes the context, and an `InstRef` or any view.
macro_rules! checks {
    ($($($opcode:ident)|+ => $check:expr),* $(,)?) => {
        &[$($crate::engine::Handler {
            opcodes: &[$(spirea_ir::spec::Op::$opcode),+],
            run: |cx, inst| $crate::engine::call(cx, inst, $check),
        }),*]
    };
}

/// Makes an error of a rule, at an instruction, an operand, an id or a type.
macro_rules! error {
    ($rule:expr, $place:expr, $($message:tt)+) => {{
        #[allow(unused_imports)]
        use $crate::diagnostic::Place as _;
        $crate::Diagnostic::error(&$rule, $place.location(), format_args!($($message)+))
    }};
}

/// Returns an error. Calls on it, such as `.related(..)` and `.help(..)`, may follow a semicolon.
macro_rules! fail {
    ($rule:expr, $place:expr, $message:literal $(, $argument:expr)* $(; $(.$method:ident $arguments:tt)+)? $(,)?) => {
        return Err($crate::engine::out_of_line(move || error!($rule, $place, $message $(, $argument)*) $($(.$method $arguments)+)?))
    };
}

/// Returns an error as `fail!` does, unless the condition holds. Nothing after it is evaluated while it does.
macro_rules! ensure {
    ($condition:expr, $($failure:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            fail!($($failure)+);
        }
    }};
}
