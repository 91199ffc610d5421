//! What is kept of a file once its syntax tree is dropped: plain data that can cross threads.

use std::ops::Range;
use std::sync::OnceLock;

use ustr::Ustr;

pub(crate) type Name = Ustr;
/// An index into [`Body::exprs`]. Children come before their parents, so ids follow the order of evaluation.
pub(crate) type ExprId = u32;
/// An index into [`Body::bindings`].
pub(crate) type BindingId = u32;
pub(crate) type Exprs = Box<[ExprId]>;

pub(crate) use upheld_facts::HOLE;
pub(crate) const NO_PARENT: ExprId = ExprId::MAX;

/// Both counted from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pos {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Default)]
pub(crate) struct FileSyntax {
    /// The first is the file itself. Items name their module by its index here.
    pub modules: Vec<Module>,
    pub imports: Vec<Import>,
    pub adts: Vec<Adt>,
    pub aliases: Vec<Alias>,
    pub traits: Vec<(usize, Name)>,
    /// Each `impl Trait for Type`.
    pub implementations: Vec<(usize, Name, TypeRef)>,
    pub functions: Vec<Function>,
    pub test_lines: Vec<Range<u32>>,
    /// Words in doc comments that look like variables.
    pub documented_variables: Vec<Name>,
    pub has_doc_example: bool,
    /// The macros defined here whose expansion has a `mod $name;`.
    pub module_macros: Vec<Name>,
}

impl FileSyntax {
    /// Adds a `mod name;` that a macro may expand to. The macro may export the module's items too.
    pub fn presume_module(&mut self, parent: usize, name: Name, pos: Pos) {
        self.imports.push(Import { module: parent, path: Box::new(["self".into(), name]), name: None });
        self.modules.push(Module { conditional: true, pos, ..Module::in_file(parent, name) });
    }
}

#[derive(Debug, Default)]
pub(crate) struct Module {
    pub parent: usize,
    pub name: Name,
    pub kind: ModuleKind,
    /// From `#[path]`, also inside `cfg_attr`.
    pub paths: Vec<String>,
    /// Its attributes that are given one string, such as `#[scope("/api")]`.
    pub labels: Vec<(Name, String)>,
    /// Whether it is also looked for under its own name.
    pub has_usual_path: bool,
    pub conditional: bool,
    pub test_only: bool,
    pub allows_dead_code: bool,
    pub pos: Pos,
}

impl Module {
    pub fn in_file(parent: usize, name: Name) -> Self {
        Self { parent, name, kind: ModuleKind::File, has_usual_path: true, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ModuleKind {
    #[default]
    Inline,
    /// `mod name;`
    File,
    /// `include!("file")`, whose items belong to the parent.
    Included,
    /// The items declared inside a function.
    Block,
}

#[derive(Debug)]
pub(crate) struct Import {
    pub module: usize,
    pub path: Box<[Name]>,
    /// `None` for a glob.
    pub name: Option<Name>,
}

#[derive(Debug)]
pub(crate) struct Alias {
    pub module: usize,
    pub name: Name,
    pub generics: Generics,
    pub target: TypeRef,
}

/// Type parameters and their bounds.
pub(crate) type Generics = Vec<(Name, Vec<TypeRef>)>;

#[derive(Debug, Clone, Default)]
pub(crate) struct TypeRef {
    pub shape: Shape,
    pub path: Box<[Name]>,
    pub args: Box<[TypeRef]>,
    pub borrowed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    /// `_`, or left out.
    #[default]
    Inferred,
    Path,
    Tuple,
    Slice,
    /// `dyn` or `impl`, with the traits as arguments.
    Bounds,
    /// The parameters, then the result.
    Callable,
    Unknown,
}

/// A struct, an enum or a union.
#[derive(Debug)]
pub(crate) struct Adt {
    pub module: usize,
    pub name: Name,
    pub pos: Pos,
    pub is_enum: bool,
    pub public: bool,
    pub generics: Generics,
    pub attributes: Attributes,
    /// A struct has one, with its own name.
    pub variants: Vec<Variant>,
    /// The function whose body holds the expressions in its attributes.
    pub attribute_body: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub name: Name,
    pub pos: Pos,
    pub attributes: Attributes,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub(crate) struct Field {
    /// Its number, where it has no name.
    pub name: Name,
    pub pos: Pos,
    pub public: bool,
    pub ty: TypeRef,
    pub attributes: Attributes,
}

#[derive(Debug, Default)]
pub(crate) struct Attributes {
    pub doc: String,
    pub cfg: Option<String>,
    pub derives: Vec<Name>,
    pub entries: Vec<Entry>,
    /// Marked as unused on purpose, or hidden from the docs.
    pub allows_dead_code: bool,
    pub doc_hidden: bool,
}

/// `key`, `key = value` or `key(values)` inside `#[group(…)]`. The key is empty where there is none.
#[derive(Debug)]
pub(crate) struct Entry {
    pub group: Name,
    pub key: Name,
    pub args: Exprs,
}

impl Attributes {
    pub fn derives(&self, name: &str) -> bool {
        self.derives.iter().any(|derive| derive == name)
    }

    pub fn entry(&self, group: &str, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.group == group && entry.key == key)
    }
}

/// Anything with a body.
#[derive(Debug, Default)]
pub(crate) struct Function {
    pub module: usize,
    /// Where names in the body are looked up.
    pub scope: usize,
    pub name: Name,
    pub pos: Pos,
    pub kind: FunctionKind,
    pub owner: Owner,
    pub public: bool,
    pub has_self: bool,
    pub generics: Generics,
    pub params: Vec<(Pat, TypeRef)>,
    pub output: TypeRef,
    pub attributes: Attributes,
    pub body: Body,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum FunctionKind {
    #[default]
    Fn,
    /// A `const` or a `static`.
    Const,
    /// What can be made out of a `macro_rules!` definition.
    Macro,
    /// The expressions in a type's attributes.
    Attributes,
    /// A macro call among items, which may expand to anything.
    Loose,
    /// The words of a file that could not be parsed.
    Salvaged,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Owner {
    #[default]
    Free,
    Impl {
        ty: TypeRef,
        of_trait: Option<TypeRef>,
    },
    Trait(Name),
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub exprs: Vec<Expr>,
    pub bindings: Vec<Binding>,
    pub root: Option<ExprId>,
    /// Each use of a variable, sorted. Few bodies are ever asked for it.
    pub(super) uses: OnceLock<Box<[(BindingId, ExprId)]>>,
}

#[derive(Debug)]
pub(crate) struct Binding {
    pub name: Name,
    pub pos: Pos,
    pub origin: Origin,
    /// Assignments to it, and statements that call a method on it.
    pub updates: Vec<ExprId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Param(u32),
    /// The `Let`, `Arm`, `For` or `Closure` whose pattern binds it.
    Pattern(ExprId),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub pos: Pos,
    pub parent: ExprId,
}

#[derive(Debug)]
pub(crate) enum Kind {
    /// Something about which nothing is known, such as a macro's `$variable`.
    Opaque,
    /// A string or a character.
    Text(Box<str>),
    /// A number or a truth value.
    Scalar(Name),
    Local(BindingId),
    Path(Box<PathRef>),
    /// A word in tokens that are not understood.
    Word(Name),
    Field(ExprId, Name),
    Call(ExprId, Exprs),
    Method(Box<MethodCall>),
    Struct(Box<StructLiteral>),
    Tuple(Exprs),
    Array(Exprs),
    /// An object of `json!`.
    Object(Box<[(ExprId, ExprId)]>),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    Assign {
        target: ExprId,
        value: ExprId,
        compound: bool,
    },
    Block {
        statements: Exprs,
        tail: Option<ExprId>,
    },
    Let(Box<Let>),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match(ExprId, Exprs),
    Arm(Box<Arm>),
    For(Box<For>),
    Loop {
        condition: Option<ExprId>,
        body: ExprId,
    },
    Closure(Box<[Pat]>, ExprId),
    Return(Option<ExprId>),
    /// `break` or `continue`.
    Jump(Option<ExprId>),
    Macro(Box<MacroCall>),
    /// A format string with its arguments.
    Template(Box<Template>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unary {
    Borrow,
    BorrowMut,
    Deref,
    Not,
    Negate,
    Try,
    Await,
    Cast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binary {
    /// `&&` and `||`
    Lazy,
    Compare,
    Add,
    Subtract,
    Multiply,
    Divide,
    ShiftLeft,
    Index,
    Range,
    Other,
}

#[derive(Debug)]
pub(crate) struct PathRef {
    pub segments: Box<[Name]>,
    /// Every type that is written in it.
    pub types: Box<[TypeRef]>,
}

impl PathRef {
    pub fn last(&self) -> Name {
        self.segments.last().copied().unwrap_or_default()
    }
}

#[derive(Debug)]
pub(crate) struct MethodCall {
    pub receiver: ExprId,
    pub name: Name,
    pub types: Box<[TypeRef]>,
    pub args: Exprs,
}

#[derive(Debug)]
pub(crate) struct StructLiteral {
    pub path: PathRef,
    pub fields: Box<[(Name, ExprId)]>,
    pub rest: Option<ExprId>,
}

/// A `let` statement, or a `let` in a condition.
#[derive(Debug)]
pub(crate) struct Let {
    pub pat: Pat,
    pub init: Option<ExprId>,
    pub otherwise: Option<ExprId>,
    pub is_condition: bool,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub pat: Pat,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Debug)]
pub(crate) struct For {
    pub pat: Pat,
    pub over: ExprId,
    pub body: ExprId,
}

#[derive(Debug)]
pub(crate) struct MacroCall {
    pub name: Name,
    pub args: Exprs,
    /// Whether `args` are its real arguments, and not scraps of its tokens.
    pub parsed: bool,
}

#[derive(Debug)]
pub(crate) struct Template {
    /// With a [`HOLE`] for each placeholder.
    pub text: Box<str>,
    /// For each hole, its index in `args` and whether it is formatted with `Debug`.
    pub holes: Box<[(usize, bool)]>,
    pub args: Exprs,
}

#[derive(Debug)]
pub(crate) enum Pat {
    Wild,
    Bind(BindingId, Option<Box<Pat>>),
    /// A literal, a constant, a unit variant or a range.
    Value(ExprId),
    /// A struct or variant, whose path is an expression. Numbered fields have their number as name.
    Struct(ExprId, Box<[(Name, Pat)]>),
    Tuple(Box<[Pat]>),
    /// Elements whose places are not known.
    Slice(Box<[Pat]>),
    Or(Box<[Pat]>),
    Typed(Box<(Pat, TypeRef)>),
}
