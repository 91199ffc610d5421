//! Types, as far as they tell whose field is read. References and smart pointers are left out.

use std::cell::Cell;
use std::sync::Arc;

use super::{AdtId, Def, Index, ModuleId, Space};
use crate::syntax::ir::{Generics, Name, Shape, TypeRef};

/// Aliases and bounds are followed this far, and types keep this many levels, so recursive ones end.
const MAX_DEPTH: u8 = 8;
const MAX_STEPS: u8 = 16;
const MAX_HINTS: usize = 8;
/// What derefs to its argument.
const POINTERS: &[&str] = &[
    "Box",
    "Arc",
    "Rc",
    "Cow",
    "Pin",
    "Ref",
    "RefMut",
    "MutexGuard",
    "RwLockReadGuard",
    "RwLockWriteGuard",
    "Lazy",
    "LazyLock",
    "LazyCell",
    "ManuallyDrop",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Head {
    /// Resolution failed: it could be anything.
    Unknown,
    Adt(AdtId),
    Foreign(Name),
    /// Made by code that cannot be seen. If it is one of our types, it is among the arguments.
    Derived,
    Tuple,
    /// A type parameter, `dyn` or `impl`, with its bounds as arguments.
    Generic,
    /// A trait of the workspace.
    Trait,
    /// The parameters, then the result.
    Callable,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Ty {
    pub head: Head,
    args: Option<Arc<Arguments>>,
}

/// Kept out of [`Ty`], of which there is one for each expression.
#[derive(Debug, PartialEq)]
struct Arguments {
    list: Box<[Ty]>,
    depth: u8,
}

impl Ty {
    pub const UNKNOWN: Self = Self::of(Head::Unknown);
    /// Some type that is none of ours.
    pub const PLAIN: Self = Self::of(Head::Derived);

    pub const fn of(head: Head) -> Self {
        Self { head, args: None }
    }

    pub fn new(head: Head, args: Vec<Ty>) -> Self {
        match args.iter().map(|arg| arg.args.as_ref().map_or(0, |inner| inner.depth)).max() {
            None => Self::of(head),
            Some(MAX_DEPTH..) => Self::new(head, args.iter().map(|arg| Self::derived([arg])).collect()),
            Some(depth) => Self { head, args: Some(Arc::new(Arguments { list: args.into(), depth: depth + 1 })) },
        }
    }

    /// What foreign code may make out of `sources`.
    pub fn derived<'t>(sources: impl IntoIterator<Item = &'t Ty>) -> Self {
        let mut hints: Vec<Ty> = Vec::new();
        for source in sources {
            source.each(&mut |ty| {
                let is_hint = matches!(ty.head, Head::Adt(_) | Head::Trait | Head::Unknown)
                    || matches!(ty.foreign_name(), Some("ArgMatches" | "Config" | "Figment"));
                if is_hint && hints.iter().all(|hint| hint.head != ty.head) {
                    hints.push(Self::of(ty.head));
                }
            });
        }
        if hints.len() > MAX_HINTS {
            hints.truncate(MAX_HINTS - 1);
            hints.push(Self::UNKNOWN);
        }
        Self::new(Head::Derived, hints)
    }

    pub fn args(&self) -> &[Ty] {
        self.args.as_deref().map_or(&[], |args| &args.list)
    }

    pub fn foreign_name(&self) -> Option<&'static str> {
        if let Head::Foreign(name) = self.head { Some(name.as_str()) } else { None }
    }

    pub fn is(&self, name: &str) -> bool {
        self.foreign_name() == Some(name)
    }

    pub fn adt(&self) -> Option<AdtId> {
        if let Head::Adt(id) = self.head { Some(id) } else { None }
    }

    /// Visits this type and those inside it.
    pub fn each(&self, visit: &mut impl FnMut(&Ty)) {
        visit(self);
        self.args().iter().for_each(|arg| arg.each(visit));
    }

    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.args().iter().any(|arg| arg.any(test))
    }

    pub fn has(&self, head: Head) -> bool {
        self.any(&|ty| ty.head == head)
    }

    pub fn adts(&self) -> smallvec::SmallVec<[AdtId; 4]> {
        let mut found = smallvec::SmallVec::new();
        self.each(&mut |ty| found.extend(ty.adt()));
        found
    }

    /// What `?`, `unwrap` or `Some(…)` takes out of it.
    pub fn content(&self) -> Ty {
        match (self.foreign_name(), self.args().first()) {
            (Some("Option" | "Result"), Some(inner)) => inner.clone(),
            _ if self.head == Head::Derived => self.clone(),
            _ => Self::derived([self]),
        }
    }

    /// What a loop over it yields.
    pub fn element(&self) -> Ty {
        match (self.foreign_name(), self.args()) {
            (Some("Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "IndexSet" | "Option" | "Iter"), [inner, ..]) => {
                inner.clone()
            }
            (Some("HashMap" | "BTreeMap" | "IndexMap"), pair @ [_, _]) => Self::new(Head::Tuple, pair.to_vec()),
            _ => Self::derived([self]),
        }
    }

    /// With each type parameter replaced by what `given` could make it.
    pub fn instantiated(&self, given: &impl Fn() -> Ty) -> Ty {
        match self.head {
            Head::Generic => Self::derived([self, &given()]),
            _ if self.has(Head::Generic) => {
                Self::new(self.head, self.args().iter().map(|arg| arg.instantiated(given)).collect())
            }
            _ => self.clone(),
        }
    }

    /// The better known of two descriptions of one type.
    pub fn join(self, other: Ty) -> Ty {
        match (self.head, other.head) {
            (Head::Unknown, Head::Derived) | (Head::Derived, Head::Derived | Head::Unknown) => {
                if other.args.is_none() && other.head == Head::Derived { self } else { Self::derived([&self, &other]) }
            }
            (Head::Unknown | Head::Derived, _) => other.filled(&self),
            (Head::Foreign(_) | Head::Tuple, _)
                if self.head == other.head && self.args().len() == other.args().len() =>
            {
                if self == other {
                    return self;
                }
                Self::new(
                    self.head,
                    self.args().iter().zip(other.args()).map(|(a, b)| a.clone().join(b.clone())).collect(),
                )
            }
            (Head::Foreign(_), _) if self.head == other.head && self.args.is_none() => other,
            _ => self.filled(&other),
        }
    }

    /// With what `source` could put in the place of each `_`, as in `Result<Vec<_>>`.
    fn filled(self, source: &Ty) -> Ty {
        if self == Self::PLAIN {
            return Self::derived([source]);
        }
        if *source == Self::PLAIN || !self.any(&|ty| *ty == Self::PLAIN) {
            return self;
        }
        Self::new(self.head, self.args().iter().map(|arg| arg.clone().filled(source)).collect())
    }
}

struct Context<'c> {
    scope: ModuleId,
    generics: &'c Generics,
    self_ty: &'c Ty,
    budget: &'c Budget,
}

/// The steps taken through aliases and through bounds. Either may be recursive.
#[derive(Default)]
struct Budget {
    aliases: Cell<u8>,
    bounds: Cell<u8>,
}

impl Index<'_> {
    pub fn lower_type(&self, written: &TypeRef, scope: ModuleId, generics: &Generics, self_ty: &Ty) -> Ty {
        self.lower_in(written, &Context { scope, generics, self_ty, budget: &Budget::default() })
    }

    fn lower_in(&self, written: &TypeRef, context: &Context) -> Ty {
        let all = |list: &[TypeRef]| list.iter().map(|arg| self.lower_in(arg, context)).collect::<Vec<Ty>>();
        let head = match written.shape {
            Shape::Inferred => return Ty::PLAIN,
            Shape::Unknown => return Ty::UNKNOWN,
            Shape::Tuple => Head::Tuple,
            Shape::Slice => Head::Foreign("Vec".into()),
            Shape::Bounds => Head::Generic,
            Shape::Callable => Head::Callable,
            Shape::Path => {
                let bounds = context
                    .generics
                    .iter()
                    .find(|(name, _)| Some(name) == written.path.first())
                    .map(|(_, bounds)| bounds);
                let is_self = written.path.first().is_some_and(|first| *first == "Self");
                return match (bounds, written.path.len()) {
                    (None, 1) if is_self => context.self_ty.clone(),
                    (Some(bounds), 1) => {
                        Ty::new(Head::Generic, if spend(&context.budget.bounds) { all(bounds) } else { Vec::new() })
                    }
                    (None, _) if !is_self => match self.resolve(context.scope, &written.path, Space::Type) {
                        Some((def, [])) => self.type_in(def, all(&written.args), context),
                        _ => Ty::UNKNOWN,
                    },
                    _ => Ty::UNKNOWN,
                };
            }
        };
        Ty::new(head, all(&written.args))
    }

    /// The type that `def` names, given `args`.
    pub fn type_of(&self, def: Def, args: Vec<Ty>) -> Ty {
        self.type_in(
            def,
            args,
            &Context { scope: 0, generics: &Vec::new(), self_ty: &Ty::UNKNOWN, budget: &Budget::default() },
        )
    }

    fn type_in(&self, def: Def, mut args: Vec<Ty>, context: &Context) -> Ty {
        match def {
            Def::Adt(id) | Def::Variant(id, _) => Ty::new(Head::Adt(id), args),
            Def::Trait(_) => Ty::new(Head::Trait, args),
            Def::Foreign(path) if POINTERS.contains(&path.name.as_str()) && !args.is_empty() => args.swap_remove(0),
            // With a hasher of its own, its order may well be the same in every run.
            Def::Foreign(path)
                if (path.name == "HashMap" && args.len() > 2) || (path.name == "HashSet" && args.len() > 1) =>
            {
                Ty::new(Head::Foreign("Hashed".into()), args)
            }
            Def::Foreign(path) => Ty::new(Head::Foreign(path.name), args),
            Def::Alias(id) if spend(&context.budget.aliases) => {
                let (scope, alias) = self.aliases[id as usize];
                let target = self.lower_in(&alias.target, &Context { scope, generics: &alias.generics, ..*context });
                substitute(&target, &args, &mut 0)
            }
            _ => Ty::UNKNOWN,
        }
    }
}

fn spend(steps: &Cell<u8>) -> bool {
    steps.replace(steps.get().saturating_add(1)) < MAX_STEPS
}

/// Fills an alias's parameters, taken to appear in the order in which they are declared.
fn substitute(target: &Ty, args: &[Ty], next: &mut usize) -> Ty {
    match target.head {
        Head::Generic if target.args().is_empty() => {
            *next += 1;
            args.get(*next - 1).cloned().unwrap_or_else(|| Ty::derived(args))
        }
        Head::Generic => Ty::new(Head::Generic, [target.args(), args].concat()),
        _ if target.has(Head::Generic) => {
            Ty::new(target.head, target.args().iter().map(|arg| substitute(arg, args, next)).collect())
        }
        _ => target.clone(),
    }
}
