//! What the functions and methods of a language's own library do with values. A front end has the table of names.

use super::texts::Constant;
use super::{Action, Call, CallId, Data, Exposure, Graph, Kind, Link, NodeId, ObjectId, Site};
use crate::code::{Passing, name};

/// For a method, the receiver counts as the first argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// Gives its argument at that index.
    Same(usize),
    /// Gives a copy of a list or a table.
    Clone,
    /// Gives a new list with the elements of its arguments.
    List,
    /// Gives a new table with the fields of its arguments.
    Table,
    /// Gives the values of a table as a list, or its keys and values as pairs.
    Values,
    Pairs,
    /// Gives the elements as pairs with their index.
    Numbered,
    Keys,
    /// Gives the field or element that the second argument names, or else the third.
    Get,
    /// Gives an element of a list.
    Take,
    /// Stores the third argument under the second.
    Set,
    /// Tells whether the first has the second.
    Has,
    Add,
    /// Gives the first all fields or elements of the rest.
    Merge,
    /// Calls a function with each element. The result is a list of what that gives, or of the elements.
    Map,
    Filter,
    Find,
    /// Calls a function with the value of a promise.
    Then,
    /// Gives the value of a promise, or what a function gives in its place.
    Settle,
    /// Calls a function with the further arguments, now or later.
    Apply,
    Text(Conversion),
    /// Computes a value from its arguments, and has no effect.
    Pure,
    /// Writes its arguments for people to read.
    Print,
    /// Writes its argument at that index with all of its fields.
    Serialize(usize),
    /// Gives the content of a file, or what such content is parsed into.
    Read,
    Parse,
    /// Tells something of the type of its argument.
    Inspect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    Same,
    Upper,
    Lower,
    Replace,
    /// With placeholders such as `%s` or `{}`.
    Format,
}

impl Graph<'_> {
    pub fn elements(&mut self, list: NodeId, site: Site) -> NodeId {
        let to = self.node();
        self.watch(list, Action::LoadKey(to, None), site);
        to
    }

    /// The field `field` of the objects in `node`.
    pub fn property(&mut self, node: NodeId, field: &str, site: Site) -> NodeId {
        let to = self.node();
        self.watch(node, Action::Load(to, name(field)), site);
        to
    }

    /// `value` is `default` where it is missing.
    pub fn fall_back(&mut self, value: NodeId, default: NodeId) {
        self.copy(default, value);
        self.fallbacks.push((value, default));
    }

    /// Makes `to` an instance of the classes in `class`, or of those of the instances there, with the fields of `data`.
    pub fn fill(&mut self, class: NodeId, data: NodeId, to: NodeId, site: Site) {
        self.watch(class, Action::Instance(to, false), site);
        self.spread_into(to, data, site);
    }

    pub(super) fn call_builtin_method(&mut self, id: CallId, builtin: Builtin, receiver: ObjectId) -> bool {
        let kind = self.kind(receiver);
        let applies = match builtin {
            Builtin::Then | Builtin::Settle => !matches!(kind, Kind::Unknown | Kind::Foreign(_)),
            Builtin::Apply => matches!(kind, Kind::Function(..)),
            Builtin::Text(_) => false,
            Builtin::Print => {
                return matches!(kind, Kind::Unknown | Kind::Foreign(_)) && self.call_builtin(id, builtin);
            }
            Builtin::Read => matches!(kind, Kind::Unknown | Kind::Data(_)),
            _ if self.language.is_python => matches!(kind, Kind::List | Kind::Table | Kind::Record | Kind::Data(_)),
            Builtin::Has if matches!(kind, Kind::Record | Kind::Data(Data::Word)) => true,
            _ => kind == Kind::List,
        };
        let builtin = match (builtin, kind) {
            (Builtin::Clone, Kind::List) => Builtin::List,
            (Builtin::Get, Kind::List) => Builtin::Take,
            _ => builtin,
        };
        if applies && self.work.builtin.insert((id, kind == Kind::List)) {
            let mut call = self.calls[id].clone();
            call.args.insert(0, (Passing::Positional, call.callee));
            self.apply_builtin(&call, builtin);
        }
        applies
    }

    pub(super) fn call_builtin(&mut self, id: CallId, builtin: Builtin) -> bool {
        let call = self.calls[id].clone();
        call.method
            .filter(|_| builtin == Builtin::Print)
            .into_iter()
            .for_each(|it| self.load_by_name(it, call.result()));
        self.apply_builtin(&call, builtin);
        true
    }

    /// Applies a method of strings, whose receiver is no object. Says whether `builtin` is one.
    pub(super) fn convert_text(&mut self, id: CallId, builtin: Builtin) -> bool {
        let mut call = self.calls[id].clone();
        call.args.insert(0, (Passing::Positional, call.callee));
        let is_for_text = matches!(builtin, Builtin::Text(_));
        if is_for_text {
            call.args[1..].iter().for_each(|(_, value)| self.give(*value, call.site));
            self.apply_builtin(&call, builtin);
        }
        is_for_text
    }

    fn new_object(&mut self, kind: Kind, call: &Call) -> ObjectId {
        let object = self.object(kind, call.site);
        self.add(call.result(), object);
        object
    }

    /// Makes the result of `call` a list of what is in `elements`.
    fn give_list(&mut self, elements: NodeId, call: &Call) {
        let list = self.new_object(Kind::List, call);
        let any = self.any(list);
        self.copy(elements, any);
        self.link(elements, call.result(), Link::Decide);
    }

    fn apply_builtin(&mut self, call: &Call, builtin: Builtin) {
        let (site, result) = (call.site, call.result());
        let values: Vec<NodeId> = call.args.iter().map(|(_, node)| *node).collect();
        let first = values.first().copied().unwrap_or_else(|| self.node());
        let rest = values.get(1..).unwrap_or_default();
        let positional = |node: NodeId| (Passing::Positional, node);
        match builtin {
            Builtin::Same(index) => {
                values.get(index).into_iter().for_each(|value| self.copy(*value, result));
                values.iter().skip(index + 1).for_each(|value| self.give(*value, site));
            }
            Builtin::List => {
                let elements = self.node();
                for &(passing, value) in &call.args {
                    self.watch(value, Action::LoadKey(elements, None), site);
                    self.link(value, result, Link::Decide);
                    // `concat` takes single elements too, and `sorted` a function.
                    match passing {
                        _ if value == first => {}
                        Passing::Named(_) => self.give(value, site),
                        _ => self.copy(value, elements),
                    }
                }
                self.give_list(elements, call);
            }
            Builtin::Take => {
                self.watch(first, Action::Values(result), site);
                rest.iter().for_each(|index| self.link(*index, result, Link::Decide));
            }
            Builtin::Table | Builtin::Clone => {
                self.new_object(Kind::Table, call);
                self.merge(result, &call.args, site);
            }
            Builtin::Merge => {
                self.merge(first, &call.args[1.min(call.args.len())..], site);
                self.copy(first, result);
            }
            Builtin::Values | Builtin::Pairs | Builtin::Numbered | Builtin::Keys => {
                let (elements, key) = (self.node(), self.node());
                self.add_unknown(key);
                self.link(first, key, Link::Derive);
                self.watch(first, Action::Expose(Exposure::Shown), site);
                let action = if builtin == Builtin::Numbered {
                    Action::LoadKey(elements, None)
                } else {
                    Action::Values(elements)
                };
                self.watch(first, action, site);
                rest.iter().for_each(|value| self.uses(*value, site));
                let pair = self.object(Kind::List, site);
                self.store(pair, name("0"), key, site);
                self.store(pair, name("1"), elements, site);
                let pairs = self.holding(pair);
                self.link(elements, pairs, Link::Decide);
                let listed = match builtin {
                    Builtin::Values => elements,
                    Builtin::Keys => key,
                    _ => pairs,
                };
                self.give_list(listed, call);
            }
            Builtin::Get => {
                self.load_key(first, rest.first().copied(), result, site);
                rest.iter().skip(1).for_each(|default| self.fall_back(result, *default));
            }
            Builtin::Set => {
                rest.get(1).into_iter().for_each(|value| self.store_key(first, Some(rest[0]), *value, site));
                self.load_key(first, rest.first().copied(), result, site);
            }
            Builtin::Has => {
                let (found, key) = (self.node(), self.node());
                rest.iter().for_each(|value| self.copy(*value, key));
                match self.language.is_typed {
                    true => self.copy(first, found),
                    false => self.watch(first, Action::LoadKey(found, Some(key)), site),
                }
                [first, found, key].into_iter().for_each(|from| self.link(from, result, Link::Derive));
                self.add_unknown(result);
                self.comparisons.push((found, key, site));
            }
            Builtin::Add => {
                for &(passing, value) in &call.args[1.min(call.args.len())..] {
                    let value = if passing == Passing::Rest { self.elements(value, site) } else { value };
                    self.store_key(first, None, value, site);
                }
            }
            Builtin::Map | Builtin::Filter | Builtin::Find => {
                let (elements, index) = (self.elements(first, site), self.node());
                self.add_unknown(index);
                let args = [elements, index, first].map(positional);
                let made = rest.first().map_or(elements, |function| self.invoke(*function, &args, site));
                // How often the function runs depends on the list.
                self.uses(first, site);
                self.link(made, result, Link::Decide);
                match builtin {
                    Builtin::Map => self.give_list(made, call),
                    Builtin::Filter => self.give_list(elements, call),
                    _ => self.copy(elements, result),
                }
            }
            Builtin::Then | Builtin::Settle => {
                let error = self.node();
                self.add_unknown(error);
                self.copy(if builtin == Builtin::Then { error } else { first }, result);
                for function in rest {
                    let made = self.invoke(
                        *function,
                        &[positional(if builtin == Builtin::Then { first } else { error })],
                        site,
                    );
                    self.copy(made, result);
                }
            }
            Builtin::Apply => {
                // JavaScript gives the receiver first. Further arguments may come later, from anywhere.
                let skipped = if self.language.is_python { 1 } else { 2 };
                let mut args = call.args.get(skipped..).unwrap_or_default().to_vec();
                args.iter_mut()
                    .filter(|_| call.method.is_some_and(|it| it == "apply"))
                    .for_each(|it| it.0 = Passing::Rest);
                let made = self.invoke(first, &args, site);
                self.copy(made, result);
                values.iter().take(skipped).for_each(|value| self.watch(*value, Action::Lose, site));
                match args.is_empty() {
                    true => self.copy(first, result),
                    false => self.add_unknown(result),
                }
            }
            Builtin::Text(conversion) => {
                values.iter().for_each(|value| self.derive(*value, result, site));
                self.set_constant(result, Constant::Converted(conversion, values));
            }
            Builtin::Pure | Builtin::Inspect | Builtin::Read | Builtin::Parse => {
                for value in values {
                    match builtin {
                        Builtin::Read => self.uses(value, site),
                        Builtin::Inspect => self.link(value, result, Link::Derive),
                        _ => self.derive(value, result, site),
                    }
                }
                call.results.iter().for_each(|result| self.add_unknown(*result));
                match builtin {
                    Builtin::Read => {
                        let file = self.data(Data::File);
                        self.add(result, file);
                    }
                    Builtin::Parse => self.work.parsed.push((first, result)),
                    _ => {}
                }
            }
            Builtin::Print => {
                values.iter().chain([&call.callee]).for_each(|value| self.show(*value, site));
                call.results.iter().for_each(|result| self.add_unknown(*result));
            }
            Builtin::Serialize(index) => {
                values.iter().for_each(|value| self.uses(*value, site));
                values.get(index).into_iter().for_each(|it| self.save(*it, site));
                call.results.iter().for_each(|result| self.add_unknown(*result));
            }
        }
    }

    fn merge(&mut self, target: NodeId, args: &[(Passing, NodeId)], site: Site) {
        for &(passing, value) in args {
            match passing {
                Passing::Named(field) => self.watch(target, Action::Store(value, field), site),
                Passing::Rest => {
                    let each = self.elements(value, site);
                    self.spread_into(target, each, site);
                }
                _ => {
                    self.spread_into(target, value, site);
                    self.link(value, target, Link::Decide);
                }
            }
        }
    }
}
