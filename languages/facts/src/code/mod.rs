//! What a front end hands over for each file: functions as lists of copies, stores, loads, calls, uses and escapes.
//!
//! There is no control flow in it. Names are resolved by the front end, with the help of a [`Builder`].

mod builder;
mod variables;

pub use builder::{Builder, Mark};
pub use ustr::{Ustr as Name, ustr as name};

/// Bytes of a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

/// A value inside the function that is nested `depth` deep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var {
    pub(crate) depth: u32,
    pub(crate) index: u32,
}

impl Var {
    /// The object that holds what the file exports.
    pub const MODULE: Self = Self { depth: 0, index: 0 };
}

#[derive(Debug)]
pub enum Op {
    Text {
        to: Var,
        text: Name,
    },
    /// A number, a truth value or a duration, as it would be typed. Empty for null.
    Scalar {
        to: Var,
        text: Name,
    },
    Unknown {
        to: Var,
    },
    Copy {
        to: Var,
        from: Var,
    },
    /// An element of a container that is not told apart from its elements, as in Go.
    Element {
        to: Var,
        from: Var,
    },
    /// `to` is computed from `from`.
    Derive {
        to: Var,
        from: Var,
    },
    /// `from` decides whether `to` gets its value.
    Decide {
        to: Var,
        from: Var,
    },
    Length {
        to: Var,
        from: Var,
    },
    Join {
        to: Var,
        parts: Box<[Var]>,
    },
    Compare {
        to: Var,
        left: Var,
        right: Var,
    },
    /// `default` stands in where `value` is missing.
    Fallback {
        value: Var,
        default: Var,
    },
    Table {
        to: Var,
    },
    /// A table of values that the program did not choose to put there.
    Record {
        to: Var,
    },
    List {
        to: Var,
    },
    /// With the index into [`Code::imports`].
    Import {
        to: Var,
        import: usize,
    },
    /// A name that the language itself or a library gives, such as `JSON`.
    Foreign {
        to: Var,
        path: Name,
    },
    Load {
        to: Var,
        object: Var,
        name: Name,
    },
    Store {
        object: Var,
        name: Name,
        value: Var,
    },
    /// A store that hides what a base class has under that name.
    Define {
        object: Var,
        name: Name,
        value: Var,
    },
    /// Without a key, the elements that a loop gets.
    LoadKey {
        to: Var,
        object: Var,
        key: Option<Var>,
    },
    StoreKey {
        object: Var,
        key: Option<Var>,
        value: Var,
    },
    /// `object` takes all fields or elements of `from`.
    Spread {
        object: Var,
        from: Var,
    },
    Function {
        to: Var,
        function: usize,
    },
    Class {
        to: Var,
        class: usize,
    },
    /// The values of a type. If it `is_exact`, `to` holds no others.
    Instance {
        to: Var,
        of: Var,
        is_exact: bool,
    },
    /// A class and those derived from it.
    Family {
        to: Var,
        of: Var,
    },
    /// A literal of a type.
    Make {
        to: Var,
        of: Var,
    },
    /// Of the variable, or of its field `name`.
    Address {
        to: Var,
        of: Var,
        name: Option<Name>,
    },
    StoreThrough {
        pointer: Var,
        value: Var,
    },
    Call(Box<Call>),
    Use {
        value: Var,
    },
    /// The value goes to code that cannot be followed.
    Escape {
        value: Var,
    },
}

#[derive(Debug)]
pub struct Call {
    pub results: Vec<Var>,
    /// The function, or the object that has `method`.
    pub callee: Var,
    pub method: Option<Name>,
    /// The last name of `callee`, as it is written.
    pub written: Name,
    pub args: Vec<(Passing, Var)>,
    /// It applies a decorator, whose result must not be mixed with that of another use.
    pub is_decorator: bool,
    pub is_new: bool,
    /// It is in a branch.
    pub is_conditional: bool,
}

/// How an argument is given, or a parameter taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Positional,
    Named(Name),
    /// As an argument, the elements of a list. As a parameter, each further argument.
    Rest,
    /// A table of further named arguments.
    NamedRest,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub doc: String,
    pub params: Vec<Param>,
    pub results: Vec<Var>,
    /// Gets the receiver of a call.
    pub this: Option<Var>,
    /// It belongs to a class or type, and its receiver is not among `params`.
    pub is_method: bool,
    pub(crate) depth: u32,
    pub(crate) vars: Vec<Span>,
    pub(crate) ops: Vec<(Op, Span)>,
}

impl Function {
    /// Whether it is declared directly in its file.
    pub fn is_at_top_level(&self) -> bool {
        self.depth == 1
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.ops.iter().map(|(op, _)| op)
    }

    /// The fields, methods and functions that it names.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.ops().filter_map(|op| match op {
            Op::Load { name, .. } => Some(*name),
            Op::Call(call) => Some(call.method.unwrap_or(call.written)),
            _ => None,
        })
    }
}

#[derive(Debug)]
pub struct Param {
    pub passing: Passing,
    pub var: Var,
    pub slot: Slot,
}

/// The declaration of a field or parameter. Its variables are those of the code around its class or function.
#[derive(Debug, Default)]
pub struct Slot {
    pub name: Name,
    pub span: Span,
    pub doc: String,
    pub tag: String,
    /// As it is written.
    pub type_name: Name,
    pub shape: Shape,
    /// The values of its type.
    pub values: Option<Var>,
    pub default: Option<Var>,
    /// Its own fields and methods count as those of the class.
    pub is_embedded: bool,
    /// Its type says that it holds no table and no instance of a class.
    pub is_plain: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Single,
    List,
    Map,
}

#[derive(Debug, Default)]
pub struct Class {
    pub name: Name,
    pub span: Span,
    pub kind: ClassKind,
    pub bases: Vec<Var>,
    pub slots: Vec<Slot>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ClassKind {
    #[default]
    Class,
    /// It is there to hold its fields.
    Data,
    /// Its slots are methods, which any type may have.
    Interface,
    /// Another name for the type whose values are in the variable.
    Named(Var, Shape),
}

/// One file. The first function is its top level.
#[derive(Debug, Default)]
pub struct Code {
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    /// As they are written.
    pub imports: Vec<Name>,
    /// What runs only if the file is the one that is started.
    pub main_only: Vec<Span>,
    /// What could not be parsed.
    pub unparsed: Vec<Span>,
}
