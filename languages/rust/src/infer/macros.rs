//! What a macro call may do with its arguments.

use super::{Exposure, Inference, Stray, StrayKind};
use crate::index::{FnId, Fns, Ty};
use crate::library;
use crate::syntax::ir::{ExprId, FunctionKind, Kind, MacroCall, Name};

impl Inference<'_> {
    pub(super) fn macro_call(&mut self, id: ExprId, call: &MacroCall) -> Ty {
        let args = self.all(&call.args);
        self.out.foreign_calls.push((call.name, id));
        let definitions = self.index.functions_named(call.name).iter().copied();
        let ours: Fns = definitions.filter(|id| self.index.function(*id).syntax.kind == FunctionKind::Macro).collect();
        if ours.is_empty() && library::macro_is_known(&call.name) {
            return Ty::PLAIN;
        }
        let serializes = |definition: &FnId| {
            let body = self.index.body(*definition);
            body.kinds()
                .filter_map(|(id, _)| body.callee(id))
                .any(|name| name.contains("json") || name.contains("serialize") || name.starts_with("to_"))
        };
        let may_serialize = ours.is_empty() || ours.iter().any(serializes);
        for arg in &call.args {
            if may_serialize {
                self.expose(*arg, Exposure::Passed);
            }
            self.expose(*arg, Exposure::Lost);
        }
        // A macro of ours may make a field or a method out of any word that it is given.
        let takes_members = |definition: &FnId| {
            self.index.body(*definition).kinds().any(|(_, kind)| {
                matches!(kind, Kind::Field(_, name) if name.is_empty())
                    || matches!(kind, Kind::Method(call) if call.name.is_empty())
            })
        };
        let is_likely = ours.iter().any(takes_members);
        let may_call = is_likely || call.name == "paste" || (ours.is_empty() && !call.parsed);
        self.words_as_members(id, if is_likely { StrayKind::Word } else { StrayKind::Untyped }, may_call);
        self.out.references.extend(ours.iter().map(|target| (*target, id)));
        if ours.is_empty() { Ty::derived(&args) } else { Ty::UNKNOWN }
    }

    /// Unless the macro `may_call` what it is given, only the words count that mean nothing where they stand.
    fn words_as_members(&mut self, call: ExprId, kind: StrayKind, may_call: bool) {
        for at in self.body.subtree(call) {
            let name = match &self.body[at].kind {
                Kind::Word(word) => *word,
                Kind::Path(path) if may_call || (path.segments.len() == 1 && self.out.targets(at).is_empty()) => {
                    path.last()
                }
                Kind::Local(binding) if may_call => self.body.bindings[*binding as usize].name,
                _ => continue,
            };
            if !self.index.fields_named(name).is_empty() {
                self.out.strays.push(Stray { name, at, kind });
            }
            self.out.by_name.extend(may_call.then_some((name, at)));
        }
    }

    pub(super) fn word(&mut self, at: ExprId, name: Name) -> Ty {
        self.out.by_name.push((name, at));
        match self.function.syntax.kind {
            FunctionKind::Salvaged => self.out.strays.push(Stray { name, at, kind: StrayKind::Word }),
            // It may stand in a struct pattern.
            FunctionKind::Macro => self.out.strays.push(Stray { name, at, kind: StrayKind::Untyped }),
            _ => {}
        }
        Ty::UNKNOWN
    }
}
