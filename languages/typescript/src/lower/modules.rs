//! Imports and exports, of ES modules and of CommonJS.

use upheld_facts::code::{Op, Var};
use upheld_tree::Syntax;

use super::Lowering;
use super::expressions::plain_string;

impl<'t> Lowering<'t> {
    pub(super) fn import(&mut self, node: Syntax<'t>) {
        let required = node.child("import_require_clause");
        let Some(source) = required.unwrap_or(node).get("source").filter(|_| !node.has("type")) else { return };
        if let Some(own) = required.and_then(Syntax::first) {
            let value = self.require(source);
            return self.code.declare(own.text(), value, own.span());
        }
        let module = self.code.import(&plain_string(source).unwrap_or_default(), node.span());
        for part in node.child("import_clause").into_iter().flat_map(Syntax::descendants) {
            let (own, value) = match part.kind() {
                "import_clause" => match part.child("identifier") {
                    Some(own) => (own, self.code.load(module, "default", own.span())),
                    None => continue,
                },
                "namespace_import" => (part.first().unwrap_or(part), module),
                "import_specifier" if !part.has("type") => (
                    part.get("alias").or(part.get("name")).unwrap_or(part),
                    self.code.load(module, part.text_of("name"), part.span()),
                ),
                _ => continue,
            };
            self.code.declare(own.text(), value, own.span());
        }
    }

    /// `require(source)` or `import(source)`.
    pub(super) fn require(&mut self, source: Syntax<'t>) -> Var {
        let Some(path) = plain_string(source) else {
            let path = self.expression(source);
            self.code.uses(path, source.span());
            return self.code.unknown(source.span());
        };
        let module = self.code.import(&path, source.span());
        let default = self.code.load(module, "default", source.span());
        self.code.either(&[module, default], source.span())
    }

    pub(super) fn export(&mut self, node: Syntax<'t>) {
        let span = node.span();
        let from = node
            .get("source")
            .and_then(plain_string)
            .filter(|_| !node.has("type"))
            .map(|path| self.code.import(&path, span));
        if let Some(declaration) = node.get("declaration") {
            self.statement(declaration);
            let declared =
                if declaration.get("name").is_some() { vec![declaration] } else { declaration.children().collect() };
            let names = declared.into_iter().filter_map(|it| it.get("name")).flat_map(Syntax::descendants);
            let names = names.filter(|it| it.kind().contains("identifier") && it.role() != "key").map(Syntax::text);
            self.exports.extend(names.map(|own| (if node.has("default") { "default" } else { own }, own)));
        } else if let Some(clause) = node.child("export_clause") {
            for item in clause.children().filter(|_| !node.has("type")) {
                let (own, exported) =
                    (item.text_of("name"), item.get("alias").or(item.get("name")).map_or("", Syntax::text));
                match from.map(|module| self.code.load(module, own, item.span())) {
                    Some(value) => self.code.store(Var::MODULE, exported, value, item.span()),
                    None => self.exports.push((exported, own)),
                }
            }
        } else if let Some(from) = from {
            match node.child("namespace_export").and_then(Syntax::first) {
                Some(own) => self.code.store(Var::MODULE, own.text(), from, span),
                None => self.code.emit(Op::Spread { object: Var::MODULE, from }, span),
            }
        } else if let Some(written) = node.get("value").or(node.first()).filter(|_| !node.has("type")) {
            let value = self.expression(written);
            match node.has("default") {
                true => self.code.store(Var::MODULE, "default", value, span),
                false => self.export_whole(value, node),
            }
        }
    }

    /// `module.exports = value`
    pub(super) fn export_whole(&mut self, value: Var, at: Syntax) {
        self.code.store(Var::MODULE, "default", value, at.span());
        self.code.emit(Op::Spread { object: Var::MODULE, from: value }, at.span());
    }

    /// Stores what the innermost scope exports.
    pub(super) fn export_to(&mut self, object: Var) {
        let (declared, exports) = (self.code.declared(), std::mem::take(&mut self.exports));
        for (exported, own) in exports {
            declared
                .iter()
                .filter(|(name, ..)| *name == own)
                .for_each(|(_, value, span)| self.code.store(object, exported, *value, *span));
        }
    }
}
