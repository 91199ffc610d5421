//! Local variables. Each assignment makes a new value, so that a name which is used again is told apart.

use rustc_hash::FxHashMap;

use super::{Builder, Code, Mark, Name, Op, Span, Var, name};

#[derive(Default)]
pub(super) struct Scope {
    names: FxHashMap<Name, usize>,
    first_variable: usize,
    /// Names that were not yet declared when they were met.
    pending: Vec<Reference>,
    /// The functions inside a Python class do not see its names.
    is_class: bool,
}

pub(super) struct Variable {
    name: Name,
    function: usize,
    current: Var,
    values: Vec<Var>,
    /// From other functions, and from before its declaration.
    references: Vec<Reference>,
    /// It is one value throughout.
    is_fixed: bool,
    /// It may change at any time.
    is_shared: bool,
}

struct Reference {
    name: Name,
    function: usize,
    var: Var,
    is_write: bool,
    span: Span,
}

impl Builder {
    pub fn open_scope(&mut self) {
        self.scopes.push(Scope { first_variable: self.variables.len(), ..Scope::default() });
    }

    pub fn open_class_scope(&mut self) {
        self.scopes.push(Scope { first_variable: self.variables.len(), is_class: true, ..Scope::default() });
    }

    /// The names of the innermost scope, each with all of its values.
    pub fn declared(&mut self) -> Vec<(Name, Var, Span)> {
        let mut own: Vec<usize> = self.scopes.last().into_iter().flat_map(|it| it.names.values().copied()).collect();
        own.sort_unstable();
        let all_values = |index: usize| {
            let Variable { name, current, ref values, .. } = self.variables[index];
            let first = values[0];
            let span = self.function().vars[first.index as usize];
            let var = if first == current { current } else { self.either(&self.variables[index].values.clone(), span) };
            (name, var, span)
        };
        own.into_iter().map(all_values).collect()
    }

    pub fn close_scope(&mut self) {
        let Some(scope) = self.scopes.pop() else { return };
        let own = self.top().function;
        for reference in scope.pending {
            match scope.names.get(&reference.name).filter(|_| !scope.is_class || reference.function == own) {
                Some(&index) => self.variables[index].references.push(reference),
                None => self.scopes.last_mut().into_iter().next().map_or((), |outer| outer.pending.push(reference)),
            }
        }
        let is_ended = |builder: &Self, index: &usize| {
            let variable = &builder.variables[*index];
            variable.function == own && !builder.scopes.iter().any(|it| it.names.get(&variable.name) == Some(index))
        };
        for index in scope.first_variable..self.variables.len() {
            let variable = &self.variables[index];
            if (variable.is_shared || !variable.references.is_empty()) && is_ended(self, &index) {
                self.connect(index);
            }
        }
    }

    /// Lets those who refer to a variable from afar see all of its values.
    fn connect(&mut self, index: usize) {
        let references = std::mem::take(&mut self.variables[index].references);
        let is_shared = std::mem::take(&mut self.variables[index].is_shared) || references.iter().any(|it| it.is_write);
        let values = self.variables[index].values.clone();
        let span = self.function().vars[values[0].index as usize];
        let all = if let [only] = values[..] { only } else { self.either(&values, span) };
        values.iter().filter(|it| is_shared && **it != all).for_each(|value| self.copy(*value, all, span));
        for Reference { function, var, is_write, span, .. } in references {
            let op = if is_write { Op::Copy { to: all, from: var } } else { Op::Copy { to: var, from: all } };
            self.code.functions[function].ops.push((op, span));
        }
    }

    /// Ends the file. `global` gives the value of each name that nothing in it declares.
    pub fn finish(mut self, mut global: impl FnMut(&mut Self, &str, Span) -> Var) -> Code {
        let pending = self.scopes[0].pending.iter().map(|it| (it.name, it.span));
        for (name, span) in pending.collect::<Vec<_>>() {
            if !self.scopes[0].names.contains_key(&name) {
                let value = global(&mut self, &name, span);
                self.declare_in(0, name, value, true);
            }
        }
        self.close_scope();
        self.code
    }

    fn declare_in(&mut self, scope: usize, name: Name, var: Var, is_fixed: bool) {
        let function = self.top().function;
        self.scopes[scope].names.insert(name, self.variables.len());
        let (values, references) = (vec![var], Vec::new());
        self.variables.push(Variable { name, function, current: var, values, references, is_fixed, is_shared: false });
    }

    /// Declares a variable of the innermost scope.
    pub fn declare(&mut self, written: &str, value: Var, span: Span) {
        let var = self.either(&[value], span);
        self.declare_in(self.scopes.len() - 1, name(written), var, false);
    }

    /// Declares `var` itself as a variable that assignments add to, as one with a declared type is.
    pub fn declare_fixed(&mut self, written: &str, var: Var) {
        self.declare_in(self.scopes.len() - 1, name(written), var, true);
    }

    /// Assigns to a variable of the whole function, or of the class whose body this is, which it declares if need be.
    pub fn assign_local(&mut self, written: &str, value: Var, span: Span) {
        let last = self.scopes.len() - 1;
        let scope = if self.scopes[last].is_class { last } else { self.top().first_scope };
        match self.find(name(written), scope) {
            Some(index) => self.reassign(index, value, span),
            None => {
                let var = self.either(&[value], span);
                self.declare_in(scope, name(written), var, false);
            }
        }
    }

    /// Assigns to the nearest variable of that name, which may be declared later.
    pub fn assign(&mut self, written: &str, value: Var, span: Span) {
        let first = self.top().first_scope;
        match self.find(name(written), first) {
            Some(index) => self.reassign(index, value, span),
            None => {
                let var = self.refer(name(written), true, span, None);
                self.copy(var, value, span);
            }
        }
    }

    /// The nearest variable of that name, which may be declared later.
    pub fn read(&mut self, written: &str, span: Span) -> Var {
        let first = self.top().first_scope;
        match self.find(name(written), first) {
            Some(index) => self.variables[index].current,
            None => self.refer(name(written), false, span, None),
        }
    }

    /// The nearest variable that is declared already. If it `may_change`, what is put into the result reaches it.
    pub fn lookup(&mut self, written: &str, may_change: bool, span: Span) -> Option<Var> {
        let index = self.find(name(written), 0)?;
        let is_own = self.variables[index].function == self.top().function;
        let variable = &mut self.variables[index];
        variable.is_shared |= may_change && !variable.is_fixed;
        match is_own || variable.is_fixed || may_change {
            true => Some(variable.current),
            false => Some(self.refer(name(written), false, span, Some(index))),
        }
    }

    pub fn is_declared(&self, written: &str) -> bool {
        self.find(name(written), 0).is_some()
    }

    pub fn is_in_this_scope(&self, written: &str) -> bool {
        self.find(name(written), self.scopes.len() - 1).is_some()
    }

    /// Assigns to the nearest variable that is declared already, if there is one.
    pub fn assign_declared(&mut self, written: &str, value: Var, span: Span) -> bool {
        let Some(index) = self.find(name(written), 0) else { return false };
        if self.variables[index].function == self.top().function {
            self.reassign(index, value, span);
        } else {
            let var = self.refer(name(written), true, span, Some(index));
            self.copy(var, value, span);
        }
        true
    }

    fn find(&self, name: Name, first_scope: usize) -> Option<usize> {
        self.scopes[first_scope..].iter().rev().find_map(|scope| scope.names.get(&name).copied())
    }

    fn refer(&mut self, name: Name, is_write: bool, span: Span, variable: Option<usize>) -> Var {
        let (var, last) = (self.var(span), self.scopes.len() - 1);
        let reference = Reference { name, function: self.top().function, var, is_write, span };
        variable.map_or(&mut self.scopes[last].pending, |index| &mut self.variables[index].references).push(reference);
        var
    }

    fn reassign(&mut self, index: usize, value: Var, span: Span) {
        let before = self.variables[index].current;
        if self.variables[index].is_fixed {
            return self.copy(before, value, span);
        }
        let after = self.either(&[value], span);
        self.variables[index].values.push(after);
        self.variables[index].current = after;
        self.top().assigned.push((index, before, after));
    }

    /// Ends code that may or may not have run: a variable that it assigns has any of its values since `mark`.
    pub fn end_branch(&mut self, mark: Mark, is_loop: bool) {
        let mut assigned = self.top().assigned.split_off(mark.assigned);
        assigned.sort_by_key(|(index, ..)| *index);
        for same in assigned.chunk_by(|a, b| a.0 == b.0) {
            let (index, before, _) = same[0];
            let span = self.function().vars[before.index as usize];
            let values: Vec<Var> = same.iter().map(|(.., after)| *after).chain([before]).collect();
            let merged = self.either(&values, span);
            if is_loop {
                self.copy(before, merged, span);
            }
            self.variables[index].current = merged;
            self.top().assigned.push((index, before, merged));
        }
    }
}
