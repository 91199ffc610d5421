//! Types, paths and generics as they are written.

use syn::punctuated::Punctuated;
use syn::{GenericArgument, PathArguments, ReturnType, Type, TypeParamBound};

use super::ir::{Generics, Name, PathRef, Shape, TypeRef};
use super::name;

fn of(shape: Shape, args: impl IntoIterator<Item = TypeRef>) -> TypeRef {
    TypeRef { shape, args: args.into_iter().collect(), ..TypeRef::default() }
}

pub(super) fn named(path: &str) -> TypeRef {
    TypeRef { shape: Shape::Path, path: Box::new([path.into()]), ..TypeRef::default() }
}

pub(super) fn lower(ty: &Type) -> TypeRef {
    match ty {
        Type::Path(path) if path.qself.is_none() => from_path(&path.path),
        Type::Reference(reference) => TypeRef { borrowed: true, ..lower(&reference.elem) },
        Type::Ptr(pointer) => TypeRef { borrowed: true, ..lower(&pointer.elem) },
        Type::Paren(inner) => lower(&inner.elem),
        Type::Group(inner) => lower(&inner.elem),
        Type::Array(array) => of(Shape::Slice, [lower(&array.elem)]),
        Type::Slice(slice) => of(Shape::Slice, [lower(&slice.elem)]),
        Type::Tuple(tuple) => of(Shape::Tuple, tuple.elems.iter().map(lower)),
        Type::Never(_) => of(Shape::Tuple, []),
        Type::ImplTrait(bounded) => of(Shape::Bounds, bounds(&bounded.bounds)),
        Type::TraitObject(bounded) => of(Shape::Bounds, bounds(&bounded.bounds)),
        Type::FnPtr(function) => callable(function.inputs.iter().map(|input| &input.ty), &function.output),
        Type::Infer(_) => TypeRef::default(),
        _ => of(Shape::Unknown, []),
    }
}

pub(super) fn output(output: &ReturnType) -> TypeRef {
    match output {
        ReturnType::Default => of(Shape::Tuple, []),
        ReturnType::Type(_, ty) => lower(ty),
    }
}

fn callable<'a>(inputs: impl Iterator<Item = &'a Type>, result: &ReturnType) -> TypeRef {
    of(Shape::Callable, inputs.map(lower).chain([output(result)]))
}

pub(super) fn from_path(path: &syn::Path) -> TypeRef {
    match path.segments.last().map(|segment| &segment.arguments) {
        Some(PathArguments::Parenthesized(call)) => callable(call.inputs.iter().map(|input| &input.ty), &call.output),
        _ => {
            let PathRef { segments, types } = path_ref(None, path);
            TypeRef { shape: Shape::Path, path: segments, args: types, borrowed: false }
        }
    }
}

/// `<T as Trait>::item` is kept as `T::item`.
pub(super) fn path_ref(qself: Option<&syn::QSelf>, path: &syn::Path) -> PathRef {
    let own = path.segments.iter().skip(qself.map_or(0, |qself| qself.position));
    let qualifier = qself.map(|qself| lower(&qself.ty)).unwrap_or_default();
    let segments: Box<[Name]> = qualifier.path.iter().copied().chain(own.map(|segment| name(&segment.ident))).collect();
    let written = path.segments.iter().filter_map(|segment| match &segment.arguments {
        PathArguments::AngleBracketed(angled) => Some(arguments(angled)),
        _ => None,
    });
    PathRef { segments, types: qualifier.args.into_iter().chain(written.flatten()).collect() }
}

pub(super) fn arguments(angled: &syn::AngleBracketedGenericArguments) -> impl Iterator<Item = TypeRef> {
    angled.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(lower(ty)),
        GenericArgument::AssocType(associated) => Some(lower(&associated.ty)),
        _ => None,
    })
}

fn bounds<P>(bounds: &Punctuated<TypeParamBound, P>) -> impl Iterator<Item = TypeRef> {
    bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(from_path(&bound.path)),
        _ => None,
    })
}

pub(super) fn generics(generics: &syn::Generics) -> Generics {
    let mut found: Generics =
        generics.type_params().map(|param| (name(&param.ident), bounds(&param.bounds).collect())).collect();
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let syn::WherePredicate::Type(predicate) = predicate
            && let [bounded] = *lower(&predicate.bounded_ty).path
            && let Some((_, known)) = found.iter_mut().find(|(param, _)| *param == bounded)
        {
            known.extend(bounds(&predicate.bounds));
        }
    }
    found
}
