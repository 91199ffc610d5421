//! Collects the operations of a file, as a front end walks its syntax tree.

use super::variables::{Scope, Variable};
use super::{Call, Class, Code, Function, Name, Op, Param, Passing, Slot, Span, Var, name};

/// A longer branch is taken to have an effect.
const LONGEST_PURE_BRANCH: usize = 200;

pub struct Builder {
    pub code: Code,
    pub(super) open: Vec<Open>,
    pub(super) scopes: Vec<Scope>,
    pub(super) variables: Vec<Variable>,
}

/// A function whose end has not been reached.
pub(super) struct Open {
    pub function: usize,
    pub first_scope: usize,
    /// How many operations so far do more than fill variables and fields.
    pub effects: usize,
    /// Each assignment: the variable, and its value before and after.
    pub assigned: Vec<(usize, Var, Var)>,
}

/// A point in a function.
#[derive(Clone, Copy)]
pub struct Mark {
    ops: usize,
    effects: usize,
    pub(super) assigned: usize,
}

impl Builder {
    pub fn new(span: Span) -> Self {
        let mut builder = Self { code: Code::default(), open: Vec::new(), scopes: Vec::new(), variables: Vec::new() };
        builder.open_function(name(""), span);
        builder.var(span);
        builder
    }

    pub(super) fn top(&mut self) -> &mut Open {
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    pub fn function(&mut self) -> &mut Function {
        let index = self.top().function;
        &mut self.code.functions[index]
    }

    pub fn function_index(&mut self) -> usize {
        self.top().function
    }

    pub fn is_at_top_level(&self) -> bool {
        self.open.len() == 1
    }

    pub fn is_in_top_level_function(&self) -> bool {
        self.open.len() == 2
    }

    pub fn var(&mut self, span: Span) -> Var {
        let function = self.function();
        function.vars.push(span);
        Var { depth: function.depth, index: function.vars.len() as u32 - 1 }
    }

    pub fn emit(&mut self, op: Op, span: Span) {
        if matches!(
            op,
            Op::Call(_)
                | Op::Use { .. }
                | Op::Escape { .. }
                | Op::StoreKey { .. }
                | Op::StoreThrough { .. }
                | Op::Spread { .. }
                | Op::Import { .. }
        ) {
            self.effect();
        }
        self.function().ops.push((op, span));
    }

    /// Notes a jump, or anything else that makes the branch around it matter.
    pub fn effect(&mut self) {
        self.top().effects += 1;
    }

    /// A new variable, which `op` fills.
    pub fn make(&mut self, span: Span, op: impl FnOnce(Var) -> Op) -> Var {
        let to = self.var(span);
        self.emit(op(to), span);
        to
    }

    pub fn text(&mut self, text: &str, span: Span) -> Var {
        self.make(span, |to| Op::Text { to, text: name(text) })
    }

    pub fn scalar(&mut self, text: &str, span: Span) -> Var {
        self.make(span, |to| Op::Scalar { to, text: name(text) })
    }

    pub fn unknown(&mut self, span: Span) -> Var {
        self.make(span, |to| Op::Unknown { to })
    }

    pub fn foreign(&mut self, path: &str, span: Span) -> Var {
        self.make(span, |to| Op::Foreign { to, path: name(path) })
    }

    pub fn import(&mut self, path: &str, span: Span) -> Var {
        self.code.imports.push(name(path));
        let import = self.code.imports.len() - 1;
        self.make(span, |to| Op::Import { to, import })
    }

    pub fn load(&mut self, object: Var, field: &str, span: Span) -> Var {
        self.make(span, |to| Op::Load { to, object, name: name(field) })
    }

    pub fn store(&mut self, object: Var, field: &str, value: Var, span: Span) {
        self.emit(Op::Store { object, name: name(field), value }, span);
    }

    pub fn elements(&mut self, object: Var, span: Span) -> Var {
        self.make(span, |to| Op::LoadKey { to, object, key: None })
    }

    pub fn push(&mut self, list: Var, value: Var, span: Span) {
        self.function().ops.push((Op::StoreKey { object: list, key: None, value }, span));
    }

    /// A list of `items`, of which those that are `Rest` give their elements.
    pub fn list(&mut self, items: &[(Passing, Var)], span: Span) -> Var {
        let list = self.make(span, |to| Op::List { to });
        let mut is_in_place = true;
        for (index, &(passing, value)) in items.iter().enumerate() {
            is_in_place &= passing != Passing::Rest && index < 8;
            // Whatever is done with a list is done with its items.
            self.emit(Op::Decide { to: list, from: value }, span);
            match passing {
                Passing::Rest => self.emit(Op::Spread { object: list, from: value }, span),
                _ if is_in_place => self.store(list, &index.to_string(), value, span),
                _ => self.push(list, value, span),
            }
        }
        list
    }

    pub fn copy(&mut self, to: Var, from: Var, span: Span) {
        self.emit(Op::Copy { to, from }, span);
    }

    /// Any one of `values`.
    pub fn either(&mut self, values: &[Var], span: Span) -> Var {
        let to = self.var(span);
        values.iter().for_each(|from| self.copy(to, *from, span));
        to
    }

    pub fn derive(&mut self, values: &[Var], span: Span) -> Var {
        let to = self.unknown(span);
        values.iter().for_each(|&from| self.emit(Op::Derive { to, from }, span));
        to
    }

    pub fn join(&mut self, parts: Vec<Var>, span: Span) -> Var {
        match parts[..] {
            [] => self.text("", span),
            _ => self.make(span, |to| Op::Join { to, parts: parts.into() }),
        }
    }

    pub fn compare(&mut self, left: Var, right: Var, span: Span) -> Var {
        self.make(span, |to| Op::Compare { to, left, right })
    }

    pub fn uses(&mut self, value: Var, span: Span) {
        self.emit(Op::Use { value }, span);
    }

    /// A call with one result, which `adjust` may change before it is recorded.
    pub fn call(&mut self, callee: Var, args: Vec<(Passing, Var)>, span: Span, adjust: impl FnOnce(&mut Call)) -> Var {
        let to = self.var(span);
        let mut call = Call {
            results: vec![to],
            callee,
            method: None,
            written: name(""),
            args,
            is_decorator: false,
            is_new: false,
            is_conditional: false,
        };
        adjust(&mut call);
        self.emit(Op::Call(Box::new(call)), span);
        to
    }

    /// A call that stands for an operator, and has no effect.
    pub fn pure_call(&mut self, callee: Var, args: &[Var], span: Span) -> Var {
        let effects = self.top().effects;
        let result = self.call(callee, args.iter().map(|arg| (Passing::Positional, *arg)).collect(), span, |_| {});
        self.top().effects = effects;
        result
    }

    pub fn record(&mut self, span: Span) -> Var {
        self.make(span, |to| Op::Record { to })
    }

    pub fn mark(&mut self) -> Mark {
        Mark { ops: self.function().ops.len(), effects: self.top().effects, assigned: self.top().assigned.len() }
    }

    /// `condition` decides whether the code since `mark` runs. If that only assigns, so does the condition.
    pub fn decide(&mut self, condition: Var, mark: Mark, span: Span) {
        for (op, _) in self.function().ops[mark.ops..].iter_mut().take(LONGEST_PURE_BRANCH) {
            if let Op::Call(call) = op {
                call.is_conditional = true;
            }
        }
        if self.top().effects > mark.effects || self.function().ops.len() - mark.ops > LONGEST_PURE_BRANCH {
            return self.uses(condition, span);
        }
        let assigned = |(op, _): &(Op, Span)| match op {
            Op::Copy { to, .. } | Op::Store { value: to, .. } | Op::Define { value: to, .. } => Some(*to),
            _ => None,
        };
        let targets: Vec<Var> = self.function().ops[mark.ops..].iter().filter_map(assigned).collect();
        targets.into_iter().for_each(|to| self.emit(Op::Decide { to, from: condition }, span));
    }

    pub fn open_function(&mut self, name: Name, span: Span) {
        let (function, depth) = (self.code.functions.len(), self.open.len() as u32);
        self.code.functions.push(Function { name, span, depth, ..Function::default() });
        self.open.push(Open { function, first_scope: self.scopes.len(), effects: 0, assigned: Vec::new() });
        self.open_scope();
    }

    /// Ends the function, and gives it as a value of the code around it.
    pub fn close_function(&mut self) -> Var {
        self.close_scope();
        let (function, span) = (self.top().function, self.function().span);
        self.open.pop();
        self.make(span, |to| Op::Function { to, function })
    }

    pub fn param(&mut self, passing: Passing, slot: Slot) -> Var {
        let var = self.var(slot.span);
        self.function().params.push(Param { passing, var, slot });
        var
    }

    /// The variable for the result at `index`.
    pub fn result(&mut self, index: usize) -> Var {
        while self.function().results.len() <= index {
            let span = self.function().span;
            let var = self.var(span);
            self.function().results.push(var);
        }
        self.function().results[index]
    }

    pub fn returns(&mut self, index: usize, value: Var, span: Span) {
        let to = self.result(index);
        self.copy(to, value, span);
        self.effect();
    }

    pub fn class(&mut self, to: Var, class: Class) {
        let span = class.span;
        self.code.classes.push(class);
        self.emit(Op::Class { to, class: self.code.classes.len() - 1 }, span);
    }
}
