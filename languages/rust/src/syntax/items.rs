//! Items: modules, imports, types and functions.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, FnArg, ImplItem, Item, Token, TraitItem, UseTree, Visibility};

use super::attributes::{allows_dead_code, each, is_test_only, string_value};
use super::body::Lowering;
use super::ir::{
    Adt, Alias, Field, FileSyntax, Function, FunctionKind, Generics, Import, Module, ModuleKind, Name, Origin, Owner,
    Pat, Variant,
};
use super::macros::{cfg_branches, statics};
use super::{last_name, name, pos, types};

pub(super) fn lower_file(tree: &syn::File, file: &mut FileSyntax) {
    if is_test_only(&tree.attrs) {
        file.test_lines.push(0..u32::MAX);
    } else {
        file.modules[0].conditional = has_cfg(&tree.attrs);
        file.modules[0].allows_dead_code = allows_dead_code(&tree.attrs);
        Items { file, module: 0 }.all(&tree.items);
    }
}

struct Items<'a> {
    file: &'a mut FileSyntax,
    module: usize,
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn has_cfg(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
}

impl Items<'_> {
    fn all(&mut self, items: &[Item]) {
        items.iter().for_each(|item| self.item(item));
    }

    fn item(&mut self, item: &Item) {
        let module = self.module;
        match item {
            Item::Mod(item) => self.module(item),
            Item::Fn(item) => self.function(
                &item.attrs,
                &item.sig,
                Some(&item.block),
                Function { public: is_public(&item.vis), ..Function::default() },
            ),
            Item::Impl(item) if is_test_only(&item.attrs) => self.test_lines(&item.brace_token),
            Item::Impl(item) => self.implementation(item),
            Item::Trait(item) if !is_test_only(&item.attrs) => self.definition_of_trait(item),
            Item::Use(item) if !is_test_only(&item.attrs) => self.imports(&item.tree, &mut Vec::new()),
            Item::ExternCrate(item) => {
                let alias = item.rename.as_ref().map_or(&item.ident, |(_, alias)| alias);
                let path: Box<[Name]> = if item.ident == "self" {
                    Box::new(["crate".into()])
                } else {
                    Box::new([Name::default(), name(&item.ident)])
                };
                self.file.imports.push(Import { module, path, name: Some(name(alias)) });
            }
            Item::Struct(item) if !is_test_only(&item.attrs) => {
                self.adt(&item.attrs, &item.vis, &item.ident, &item.generics, Ok(&item.fields))
            }
            Item::Enum(item) if !is_test_only(&item.attrs) => {
                self.adt(&item.attrs, &item.vis, &item.ident, &item.generics, Err(item))
            }
            Item::Type(item) if !is_test_only(&item.attrs) => {
                self.file.aliases.push(Alias {
                    module,
                    name: name(&item.ident),
                    generics: types::generics(&item.generics),
                    target: types::lower(&item.ty),
                });
            }
            Item::Const(item) if !is_test_only(&item.attrs) => {
                self.constant(&item.ident, &item.ty, &item.expr, &[], is_public(&item.vis), Owner::Free)
            }
            Item::Static(item) if !is_test_only(&item.attrs) => {
                // An attribute may register it, as `#[distributed_slice]` and `#[used]` do.
                self.constant(&item.ident, &item.ty, &item.expr, &item.attrs, is_public(&item.vis), Owner::Free)
            }
            Item::Macro(item) if !is_test_only(&item.attrs) => match &item.ident {
                Some(ident) => self.macro_definition(name(ident), &item.mac.tokens),
                None => self.macro_call(&item.mac),
            },
            Item::Verbatim(tokens) => {
                self.tokens(tokens.clone(), Function { kind: FunctionKind::Loose, ..Function::default() })
            }
            _ => {}
        }
    }

    fn test_lines(&mut self, braces: &syn::token::Brace) {
        self.file.test_lines.push(pos(braces.span.open()).line..pos(braces.span.close()).line + 1);
    }

    fn child(&mut self, module: Module) -> Items<'_> {
        self.file.modules.push(Module { parent: self.module, ..module });
        Items { module: self.file.modules.len() - 1, file: self.file }
    }

    fn module(&mut self, item: &syn::ItemMod) {
        let mut module = Module {
            name: name(&item.ident),
            kind: if item.content.is_some() { ModuleKind::Inline } else { ModuleKind::File },
            has_usual_path: true,
            conditional: has_cfg(&item.attrs),
            test_only: is_test_only(&item.attrs),
            allows_dead_code: allows_dead_code(&item.attrs),
            pos: pos(item.ident.span()),
            ..Module::default()
        };
        each(&item.attrs, &mut |meta, conditional| {
            if meta.path().is_ident("path") {
                module.paths.extend(string_value(meta));
                module.has_usual_path &= conditional;
                module.conditional |= conditional;
            } else if let Ok(text) = meta.require_list().and_then(syn::MetaList::parse_args::<syn::LitStr>) {
                module.labels.push((last_name(meta.path()), text.value()));
            }
        });
        match &item.content {
            Some((braces, _)) if module.test_only => self.test_lines(braces),
            Some((_, items)) => self.child(module).all(items),
            None => drop(self.child(module)),
        }
    }

    fn imports(&mut self, tree: &UseTree, prefix: &mut Vec<Name>) {
        let (last, alias) = match tree {
            UseTree::Path(step) => {
                prefix.push(name(&step.ident));
                self.imports(&step.tree, prefix);
                prefix.pop();
                return;
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.imports(tree, prefix)),
            UseTree::Name(plain) => (Some(&plain.ident), None),
            UseTree::Rename(renamed) => (Some(&renamed.ident), Some(name(&renamed.rename))),
            UseTree::Glob(_) => (None, None),
        };
        let path: Box<[Name]> = prefix.iter().copied().chain(last.filter(|ident| *ident != "self").map(name)).collect();
        let name = alias.or(last.and(path.last().copied()));
        self.file.imports.push(Import { module: self.module, path, name });
    }

    /// `content` is a struct's fields, or else an enum.
    fn adt(
        &mut self,
        attributes: &[Attribute],
        visibility: &Visibility,
        ident: &syn::Ident,
        generics: &syn::Generics,
        content: Result<&syn::Fields, &syn::ItemEnum>,
    ) {
        let mut lowering = Lowering::default();
        let mut own = lowering.attributes(attributes, false);
        // Only help texts and the descriptions of settings are of interest.
        let is_surface = own.derives.iter().any(|derive| super::thin::shows_docs(derive));
        if is_surface {
            own.doc = Lowering::default().attributes(attributes, true).doc;
        }
        let mut variant = |ident: &syn::Ident, attributes: &[Attribute], fields: &syn::Fields| {
            let kept = fields.iter().enumerate().filter(|(_, field)| !is_test_only(&field.attrs));
            let fields = kept.map(|(number, field)| Field {
                name: field.ident.as_ref().map_or_else(|| number.to_string().into(), name),
                pos: pos(field.ident.as_ref().unwrap_or(ident).span()),
                public: content.is_err() || is_public(&field.vis),
                ty: types::lower(&field.ty),
                attributes: lowering.attributes(&field.attrs, is_surface),
            });
            Variant {
                name: name(ident),
                pos: pos(ident.span()),
                fields: fields.collect(),
                attributes: lowering.attributes(attributes, is_surface),
            }
        };
        let variants = match content {
            Ok(fields) => vec![variant(ident, &[], fields)],
            Err(item) => item
                .variants
                .iter()
                .filter(|v| !is_test_only(&v.attrs))
                .map(|v| variant(&v.ident, &v.attrs, &v.fields))
                .collect(),
        };
        let attribute_body = (!lowering.is_empty()).then(|| {
            let owner = Owner::Impl { ty: types::named(&name(ident)), of_trait: None };
            self.add(Function { kind: FunctionKind::Attributes, owner, ..Function::default() }, lowering, None)
        });
        self.file.adts.push(Adt {
            module: self.module,
            name: name(ident),
            pos: pos(ident.span()),
            is_enum: content.is_err(),
            public: is_public(visibility),
            generics: types::generics(generics),
            attributes: own,
            variants,
            attribute_body,
        });
    }

    fn implementation(&mut self, item: &syn::ItemImpl) {
        let of_trait = item.trait_.as_ref().map(|(path, _)| types::from_path(path));
        let ty = types::lower(&item.self_ty);
        if let Some((path, _)) = &item.trait_ {
            self.file.implementations.push((self.module, last_name(path), ty.clone()));
        }
        let owner = Owner::Impl { ty, of_trait };
        let generics = types::generics(&item.generics);
        let outer: Vec<Attribute> =
            item.attrs.iter().filter(|attribute| !matches!(attribute.meta, syn::Meta::NameValue(_))).cloned().collect();
        for member in &item.items {
            match member {
                ImplItem::Fn(method) => {
                    let start = Function {
                        public: is_public(&method.vis),
                        owner: owner.clone(),
                        generics: generics.clone(),
                        ..Function::default()
                    };
                    // A macro on the whole block may export every method.
                    let joined = (!outer.is_empty()).then(|| [&outer[..], &method.attrs].concat());
                    self.function(joined.as_deref().unwrap_or(&method.attrs), &method.sig, Some(&method.block), start);
                }
                ImplItem::Const(item) => {
                    self.constant(&item.ident, &item.ty, &item.expr, &[], is_public(&item.vis), owner.clone())
                }
                ImplItem::Macro(item) => self.tokens(
                    item.mac.tokens.clone(),
                    Function {
                        name: last_name(&item.mac.path),
                        kind: FunctionKind::Loose,
                        owner: owner.clone(),
                        ..Function::default()
                    },
                ),
                _ => {}
            }
        }
    }

    fn definition_of_trait(&mut self, item: &syn::ItemTrait) {
        let owner = Owner::Trait(name(&item.ident));
        self.file.traits.push((self.module, name(&item.ident)));
        let generics: Generics = types::generics(&item.generics);
        for member in &item.items {
            if let TraitItem::Fn(method) = member {
                let start = Function {
                    public: is_public(&item.vis),
                    owner: owner.clone(),
                    generics: generics.clone(),
                    ..Function::default()
                };
                self.function(&method.attrs, &method.sig, method.default.as_ref(), start);
            }
        }
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &syn::Signature,
        block: Option<&syn::Block>,
        mut function: Function,
    ) {
        if is_test_only(attributes) {
            return block.into_iter().for_each(|block| self.test_lines(&block.brace_token));
        }
        let mut lowering = Lowering::default();
        function.name = name(&signature.ident);
        function.pos = pos(signature.ident.span());
        function.attributes = lowering.attributes(attributes, signature.asyncness.is_some());
        function.generics.extend(types::generics(&signature.generics));
        function.output = types::output(&signature.output);
        for (number, input) in (0..).zip(&signature.inputs) {
            let first = lowering.next_binding();
            function.params.push(match input {
                FnArg::Receiver(receiver) => {
                    function.has_self = true;
                    (
                        Pat::Bind(lowering.bind("self".into(), pos(receiver.self_token.span), first), None),
                        types::named("Self"),
                    )
                }
                FnArg::Typed(typed) => (lowering.pattern(&typed.pat), types::lower(&typed.ty)),
            });
            lowering.own_bindings(first..lowering.next_binding(), Origin::Param(number));
        }
        let root = block.map(|block| lowering.block(block));
        self.add(function, lowering, root);
    }

    fn constant(
        &mut self,
        ident: &syn::Ident,
        ty: &syn::Type,
        value: &syn::Expr,
        attrs: &[syn::Attribute],
        public: bool,
        owner: Owner,
    ) {
        let mut lowering = Lowering::default();
        let attributes = lowering.attributes(attrs, false);
        let root = lowering.expr(value);
        let (name, pos, output) = (name(ident), pos(ident.span()), types::lower(ty));
        let kind = FunctionKind::Const;
        self.add(
            Function { name, pos, kind, output, attributes, public, owner, ..Function::default() },
            lowering,
            Some(root),
        );
    }

    fn tokens(&mut self, tokens: TokenStream, function: Function) {
        let mut lowering = Lowering::default();
        let at = function.pos;
        let root = lowering.scrap_macro(function.name, tokens, at);
        self.add(function, lowering, Some(root));
    }

    fn macro_definition(&mut self, name: Name, rules: &TokenStream) {
        self.file.module_macros.extend(super::macros::declares_modules(rules.clone()).then_some(name));
        self.tokens(rules.clone(), Function { name, kind: FunctionKind::Macro, ..Function::default() });
    }

    fn macro_call(&mut self, call: &syn::Macro) {
        let called = last_name(&call.path);
        let at = pos(call.bang_token.span);
        if called == "include"
            && let Ok(path) = call.parse_body::<syn::LitStr>()
        {
            self.child(Module { kind: ModuleKind::Included, paths: vec![path.value()], pos: at, ..Module::default() });
        } else if let Some(names) = super::macros::modules(call) {
            names.iter().for_each(|ident| self.file.presume_module(self.module, name(ident), at));
        } else if let Some(found) = statics(call) {
            found.iter().for_each(|(ident, ty, value)| self.constant(ident, ty, value, &[], true, Owner::Free));
        } else {
            let branches = cfg_branches(call).unwrap_or_else(|| vec![call.tokens.clone()]);
            for tokens in branches {
                let items = parse_items(tokens.clone()).unwrap_or_default();
                let first = self.file.modules.len();
                self.all(&items);
                self.file.modules[first..].iter_mut().for_each(|module| module.conditional = true);
                // The macro may do more with its items than to declare them.
                if items.is_empty() || called != "cfg_if" {
                    self.tokens(
                        tokens,
                        Function { name: called, pos: at, kind: FunctionKind::Loose, ..Function::default() },
                    );
                }
            }
        }
    }

    fn add(&mut self, mut function: Function, mut lowering: Lowering, root: Option<u32>) -> usize {
        (function.module, function.scope) = (self.module, self.module);
        let inner = std::mem::take(&mut lowering.items);
        if !inner.is_empty() {
            let allows_dead_code = function.attributes.allows_dead_code;
            let mut block = self.child(Module { kind: ModuleKind::Block, allows_dead_code, ..Module::default() });
            block.all(&inner);
            function.scope = block.module;
        }
        function.body = lowering.finish(root);
        self.file.functions.push(function);
        self.file.functions.len() - 1
    }
}

fn parse_items(tokens: TokenStream) -> syn::Result<Vec<Item>> {
    let parse = |input: ParseStream| {
        input.call(Attribute::parse_inner)?;
        let mut items = Vec::new();
        while !input.is_empty() {
            items.push(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(items)
    };
    parse.parse2(tokens)
}
