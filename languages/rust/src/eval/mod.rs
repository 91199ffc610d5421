//! Works out, on demand, the values that an expression may have: names, defaults and what builders build.

mod calls;
mod value;
mod variables;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use calls::UNSEEN_STEP;
pub(crate) use value::{Chain, Step, Value};

use super::code::{Code, Site};
use super::index::{FieldId, FnId};
use super::infer::Res;
use super::reach::Reach;
use super::syntax::ir::{Binary, ExprId, FunctionKind, HOLE, Kind, Pat, Template, Unary};

/// Past these a value is unknown, so that no program keeps the evaluator busy.
const MAX_DEPTH: usize = 2_000;
const MAX_CALL_DEPTH: usize = 24;
const MAX_REMEMBERED: usize = 10_000;
const MAX_HOPS: usize = 3;
const NAME_FUEL: usize = 2_000;
const BUILDER_FUEL: usize = 200_000;
const ASIDE_FUEL: usize = 200;

/// One call of a function, or one round of a loop or closure in it.
#[derive(Default)]
struct Frame {
    function: FnId,
    /// `None` where it stands for all calls.
    args: Option<Vec<Argument>>,
    /// The frame around a loop or closure, that expression, and the value of this round.
    round: Option<(Rc<Frame>, ExprId, Value)>,
    call_depth: usize,
}

impl Frame {
    /// This frame, and those that it was entered from.
    fn callers(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(self), |frame| match (&frame.round, frame.args.as_deref()) {
            (Some((outer, ..)), _) | (_, Some([Argument::Pending(outer, _), ..])) => Some(&**outer),
            _ => None,
        })
    }
}

enum Argument {
    Given(Value),
    Pending(Rc<Frame>, ExprId),
}

/// The frame is kept beside the value, so that its address is not used again.
type Known = FxHashMap<(*const Frame, ExprId), (Rc<Frame>, Value)>;

pub(crate) struct Evaluator<'a> {
    code: &'a Code<'a>,
    reach: &'a Reach,
    /// A value that only a guess at a call leads to is unknown, and not one of the alternatives.
    wants_proof: bool,
    general: RefCell<FxHashMap<FnId, Rc<Frame>>>,
    known: RefCell<Known>,
    stored: RefCell<FxHashMap<FieldId, Value>>,
    fuel: Cell<usize>,
    depth: Cell<usize>,
    hops: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(code: &'a Code<'a>, reach: &'a Reach) -> Self {
        Self {
            code,
            reach,
            wants_proof: false,
            general: Default::default(),
            known: Default::default(),
            stored: Default::default(),
            fuel: Cell::new(0),
            depth: Cell::new(0),
            hops: Cell::new(0),
        }
    }

    /// For questions where each value that is found is reported, so that one too many is a false finding.
    pub fn without_guesses(self) -> Self {
        Self { wants_proof: true, ..self }
    }

    /// The values at `site`, over all calls of its function.
    pub fn value(&self, site: Site) -> Value {
        self.begin(NAME_FUEL);
        self.anywhere(site)
    }

    /// The values at `site` when its function is entered by `call`.
    pub fn value_in(&self, site: Site, call: Site) -> Value {
        self.begin(NAME_FUEL);
        let caller = self.general(call.function);
        let args = self.code.body(call.function).arguments(call.expr).map(|id| Argument::Pending(caller.clone(), id));
        self.eval(
            &Rc::new(Frame { function: site.function, args: Some(args.collect()), ..Frame::default() }),
            site.expr,
        )
    }

    /// As [`Self::value`], with room for a large builder.
    pub fn built(&self, site: Site) -> Value {
        self.begin(BUILDER_FUEL);
        self.anywhere(site)
    }

    /// What `function` returns for `args`.
    pub fn result(&self, function: FnId, args: Vec<Value>) -> Value {
        self.begin(BUILDER_FUEL);
        self.returned(&Self::given(function, args))
    }

    /// What the first parameter of `function` has become at its end.
    pub fn configured(&self, function: FnId, builder: Value) -> Value {
        self.begin(BUILDER_FUEL);
        let syntax = self.code.function(function).syntax;
        match (syntax.params.first().and_then(|(pat, _)| pat.binding()), syntax.body.root) {
            (Some(binding), Some(end)) => self.variable(&Self::given(function, vec![builder]), binding, end),
            _ => Value::Unknown,
        }
    }

    /// Starts on a question. What ran out of fuel in the last one is not remembered as unknown.
    fn begin(&self, fuel: usize) {
        if self.fuel.replace(fuel) == 0 {
            self.stored.borrow_mut().clear();
            self.known.borrow_mut().clear();
        } else if self.known.borrow().len() > MAX_REMEMBERED && fuel == NAME_FUEL {
            self.known.borrow_mut().clear();
        }
    }

    fn given(function: FnId, args: Vec<Value>) -> Rc<Frame> {
        Rc::new(Frame { function, args: Some(args.into_iter().map(Argument::Given).collect()), ..Frame::default() })
    }

    fn general(&self, function: FnId) -> Rc<Frame> {
        self.general
            .borrow_mut()
            .entry(function)
            .or_insert_with(|| Rc::new(Frame { function, ..Frame::default() }))
            .clone()
    }

    fn anywhere(&self, site: Site) -> Value {
        self.eval(&self.general(site.function), site.expr)
    }

    fn eval(&self, frame: &Rc<Frame>, id: ExprId) -> Value {
        if matches!(self.code.body(frame.function)[id].kind, Kind::Scalar(_) | Kind::Text(_)) {
            return self.compute(frame, id);
        }
        let key = (Rc::as_ptr(frame), id);
        if let Some((_, value)) = self.known.borrow().get(&key) {
            return value.clone();
        }
        if self.fuel.get() == 0 || self.depth.get() > MAX_DEPTH {
            return Value::Unknown;
        }
        self.fuel.set(self.fuel.get() - 1);
        // A value that depends on itself adds nothing to itself.
        self.known.borrow_mut().insert(key, (frame.clone(), Value::Nothing));
        self.depth.set(self.depth.get() + 1);
        let value = self.compute(frame, id);
        self.depth.set(self.depth.get() - 1);
        self.known.borrow_mut().insert(key, (frame.clone(), value.clone()));
        value
    }

    /// Evaluates something beside the point, such as a condition or a help text, on a little of the fuel.
    fn aside(&self, frame: &Rc<Frame>, id: ExprId) -> Value {
        let (before, allowed) = (self.fuel.get(), self.fuel.get().min(ASIDE_FUEL));
        self.fuel.set(allowed);
        let value = self.eval(frame, id);
        self.fuel.set(before - (allowed - self.fuel.get()));
        value
    }

    fn all(&self, frame: &Rc<Frame>, ids: &[ExprId]) -> Vec<Value> {
        ids.iter().map(|id| self.eval(frame, *id)).collect()
    }

    fn returned(&self, frame: &Rc<Frame>) -> Value {
        let body = self.code.body(frame.function);
        let in_closure = |id: ExprId| body.ancestors(id).any(|outer| matches!(body[outer].kind, Kind::Closure(..)));
        let early = body.kinds().filter_map(|(id, kind)| {
            if let Kind::Return(value) = kind { value.filter(|_| !in_closure(id)) } else { None }
        });
        Value::any(body.root.into_iter().chain(early).map(|id| self.eval(frame, id)))
    }

    fn compute(&self, frame: &Rc<Frame>, id: ExprId) -> Value {
        let site = Site { function: frame.function, expr: id };
        let typed = self.code.typed(frame.function);
        match self.code.kind(site) {
            Kind::Text(text) => Value::Text(text.as_ref().into(), site),
            Kind::Scalar(scalar) => Value::Scalar(*scalar),
            Kind::Local(binding) => self.variable(frame, *binding, id),
            Kind::Path(_) => match typed.res(id) {
                Res::Ours(targets) => {
                    Value::any(targets.iter().map(|target| match self.code.function(*target).syntax.kind {
                        FunctionKind::Const => self.returned(&self.general(*target)),
                        _ => Value::Function(*target),
                    }))
                }
                Res::Variant(adt, variant) => Value::Variant(*adt, *variant),
                Res::Foreign(path) if path.name == "None" => Value::Nothing,
                Res::Foreign(path) => Value::Foreign(*path),
                _ => Value::Unknown,
            },
            Kind::Field(base, name) => self.field(frame, *base, name, typed.fields(id)),
            Kind::Call(_, args) => self.call(frame, site, args),
            Kind::Method(call) => self.method(frame, site, call),
            Kind::Macro(call) => self.macro_call(frame, site, call),
            Kind::Template(template) => self.template(frame, site, template),
            Kind::Struct(literal) => {
                Value::Record(literal.fields.iter().map(|(name, value)| (*name, self.eval(frame, *value))).collect())
            }
            Kind::Tuple(items) if items.is_empty() => Value::Nothing,
            Kind::Tuple(items) | Kind::Array(items) => Value::List(self.all(frame, items).into()),
            Kind::Unary(operator, inner) => match (operator, self.eval(frame, *inner)) {
                (Unary::Not, value) => {
                    value.truth().map_or(Value::Unknown, |truth| Value::Scalar((!truth).to_string().into()))
                }
                (Unary::Negate, Value::Scalar(number)) => Value::Scalar(format!("-{number}").into()),
                (_, value) => value,
            },
            Kind::Binary(Binary::Lazy | Binary::Compare | Binary::Other, ..) => Value::Unknown,
            Kind::Binary(operator, left, right) => {
                binary(*operator, self.eval(frame, *left), self.eval(frame, *right), site)
            }
            Kind::Assign { target, value, compound: true } => {
                binary(Binary::Add, self.eval(frame, *target), self.eval(frame, *value), site)
            }
            Kind::Assign { value, .. } | Kind::Closure(_, value) => self.eval(frame, *value),
            Kind::Arm(arm) => self.eval(frame, arm.body),
            Kind::Block { tail, .. } => tail.map_or(Value::Nothing, |tail| self.eval(frame, tail)),
            Kind::If { condition, then, otherwise } => {
                let truth = self.aside(frame, *condition).truth();
                let taken = [Some(*then).filter(|_| truth != Some(false)), otherwise.filter(|_| truth != Some(true))];
                Value::any(taken.into_iter().flatten().map(|branch| self.eval(frame, branch)))
            }
            Kind::Match(subject, arms) => {
                Value::any(self.taken_arms(frame, *subject, arms).map(|arm| self.eval(frame, arm)))
            }
            Kind::Return(_) | Kind::Jump(_) => Value::Nothing,
            _ => Value::Unknown,
        }
    }

    /// The arms that are not for other variants than the one given.
    fn taken_arms(&self, frame: &Rc<Frame>, subject: ExprId, arms: &'a [ExprId]) -> impl Iterator<Item = ExprId> {
        let (body, typed) = (self.code.body(frame.function), self.code.typed(frame.function));
        let given = if frame.args.is_some() && matches!(body[body.peeled(subject)].kind, Kind::Local(_)) {
            self.aside(frame, subject)
        } else {
            Value::Unknown
        };
        arms.iter().copied().filter(move |arm| match (body[*arm].kind.patterns(), &given) {
            ([Pat::Value(path)], Value::Variant(adt, variant)) => {
                !matches!(typed.res(*path), Res::Variant(a, v) if a == adt && v != variant)
            }
            _ => true,
        })
    }

    fn template(&self, frame: &Rc<Frame>, site: Site, template: &Template) -> Value {
        let mut parts = Vec::new();
        for (number, text) in template.text.split(HOLE).enumerate() {
            parts.push(Value::Text(text.into(), site));
            let hole = template.holes.get(number).map(|(arg, _)| template.args.get(*arg));
            parts.extend(hole.map(|arg| arg.map_or(Value::Unknown, |arg| self.eval(frame, *arg))));
        }
        Value::concat(&parts, site)
    }

    fn field(&self, frame: &Rc<Frame>, base: ExprId, name: &str, fields: &[FieldId]) -> Value {
        // Over all calls, `self` could be any value of its type, and the field's stores say so more cheaply.
        let is_any =
            frame.args.is_none() && frame.round.is_none() && !fields.is_empty() && self.is_parameter(frame, base);
        self.hop(|| {
            let owner = if is_any { Value::Unknown } else { self.eval(frame, base) };
            owner.map(|one| self.project(one, name, fields))
        })
    }

    /// Follows a value through one more field. A name that has been through many is data, and no constant.
    fn hop(&self, follow: impl FnOnce() -> Value) -> Value {
        let before = self.hops.replace(self.hops.get() + 1);
        let value = if before < MAX_HOPS { follow() } else { Value::Unknown };
        self.hops.set(before);
        value
    }

    fn project(&self, owner: &Value, name: &str, fields: &[FieldId]) -> Value {
        let own = match owner {
            Value::Record(entries) => entries.iter().find(|(key, _)| *key == name).map(|(_, value)| value),
            Value::List(items) => name.parse().ok().and_then(|number: usize| items.get(number)),
            _ => None,
        };
        match (own, fields) {
            (Some(value), _) => value.clone(),
            (None, []) => Value::Unknown,
            _ => Value::any(fields.iter().map(|field| self.stored_in(*field))),
        }
    }

    /// Everything that is ever put into `field`.
    fn stored_in(&self, field: FieldId) -> Value {
        if let Some(value) = self.stored.borrow().get(&field) {
            return value.clone();
        }
        self.stored.borrow_mut().insert(field, Value::Nothing);
        let stores: Vec<&Site> = self.code.stores(field).iter().filter(|site| self.reach.runs(site)).collect();
        let is_input = stores.is_empty() || self.code.is_input(self.code.field(field).adt);
        let value =
            if is_input { Value::Unknown } else { Value::any(stores.into_iter().map(|site| self.anywhere(*site))) };
        self.stored.borrow_mut().insert(field, value.clone());
        value
    }
}

fn binary(operator: Binary, left: Value, right: Value, site: Site) -> Value {
    let number = |value: &Value| if let Value::Scalar(scalar) = value { scalar.parse::<i128>().ok() } else { None };
    let is_text = left.alternatives().iter().any(|one| matches!(one, Value::Text(..)));
    let computed = match (operator, number(&left), number(&right)) {
        (Binary::Range, ..) => return Value::Range(Rc::new(left)),
        (Binary::Index, ..) => {
            return left.map(|one| {
                if matches!(one, Value::List(_)) {
                    Value::any(one.items().into_iter().cloned())
                } else {
                    Value::Unknown
                }
            });
        }
        (Binary::Add, ..) if is_text => return Value::concat(&[left, right], site),
        (Binary::Add, Some(a), Some(b)) => a.checked_add(b),
        (Binary::Subtract, Some(a), Some(b)) => a.checked_sub(b),
        (Binary::Multiply, Some(a), Some(b)) => a.checked_mul(b),
        (Binary::Divide, Some(a), Some(b)) => a.checked_div(b),
        (Binary::ShiftLeft, Some(a), Some(b @ 0..64)) => a.checked_mul(1 << b),
        _ => None,
    };
    computed.map_or(Value::Unknown, |number| Value::Scalar(number.to_string().into()))
}
