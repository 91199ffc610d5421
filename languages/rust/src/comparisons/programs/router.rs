use axum::Router;
use axum::routing::{MethodFilter, any, delete, get, on, post, put};

async fn handle() {}

fn books() -> Router {
    Router::new().route("/", get(handle).post(handle)).route("/{id}", put(handle)).route("/all/", delete(handle))
}

pub fn router() -> Router {
    let methods = Router::new()
        .route("/on", on(MethodFilter::POST.or(MethodFilter::PATCH), handle))
        .route("/added", get(handle).on(MethodFilter::DELETE, handle))
        .route("/merged", post(handle).merge(put(handle)))
        .route("/twice", post(handle))
        .route("/twice", put(handle))
        .route("/any", any(handle));
    Router::new()
        .route("/", get(handle))
        .nest("/books", books())
        .nest("/shelves/", Router::new().route("/", post(handle)).nest("/top", books()))
        .merge(methods)
}

fn main() {
    drop(router());
}
