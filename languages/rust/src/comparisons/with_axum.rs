use std::collections::BTreeSet;

use axum::body::Body;
use axum::http::Request;
use tower_service::Service;

use super::programs::router;
use super::{assert_same, facts_of};

const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

#[test]
fn the_routes_are_those_that_axum_answers() {
    let routes = facts_of(include_str!("programs/router.rs"), "axum = '0.8'").routes;
    assert_eq!((&routes.doubt, &routes.open[..]), (&None, &[][..]));
    let names = routes.served.iter().map(|route| &route.name).chain(&routes.implied);
    let each_method = |name: &String| METHODS.map(|method| name.replace("ANY", method).replace("{id}", "7"));
    let extracted: BTreeSet<String> = names.flat_map(each_method).collect();

    let below = |prefix: &'static str| ["", "/7", "/all/7"].map(|path| format!("{prefix}{path}"));
    let plain = ["", "/on", "/added", "/merged", "/twice", "/any", "/shelves", "/7"].map(str::to_owned);
    let paths = ["/books", "/shelves/top"].into_iter().flat_map(below).chain(plain);
    let paths = paths.flat_map(|path| [format!("{path}/"), path]).filter(|path| !path.is_empty());
    let paths: Vec<String> = paths.chain(["/books/all/", "/shelves/top/all/"].map(str::to_owned)).collect();
    let (runtime, mut router) = (tokio::runtime::Builder::new_current_thread().build().unwrap(), router::router());
    let mut real = BTreeSet::new();
    for (method, path) in paths.iter().flat_map(|path| METHODS.map(|method| (method, path))) {
        let request = Request::builder().method(method).uri(path).body(Body::empty()).unwrap();
        if runtime.block_on(router.call(request)).unwrap().status().is_success() {
            real.insert(format!("{method} {path}"));
        }
    }
    assert_same(&extracted, &real);
}
