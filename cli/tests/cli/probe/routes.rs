//! Servers: their routes, the fields of those, and their flags.

use super::{assert_finds, project_for};

const MEMBERS: &str = r#"
[flag.empty]
[route."GET /books"]
query.limit = { type = "integer" }
[route."POST /books"]
body.title = { required = true }
body.year = { type = "integer" }
[route."DELETE /books/{id}"]
path.id = { try = [2] }
[[scenario]]
name = "serve"
env.PORT = "{port}"
listen = "{port}"
"#;

const SERVER: &str = r#"
import json, os, socket, sys
books = [] if "--empty" in sys.argv else [{"title": "Emma"}, {"title": "Ulysses"}]
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    with server.accept()[0] as client:
        request = client.recv(65536).decode()
        method, target = request.split()[:2]
        print(method, target, flush=True)
        path, _, limit = target.partition("?limit=")
        status, answer = 404, "not found"
        if (method, path) == ("GET", "/books"):
            status, answer = 200, {"limit": limit, "books": books[:int(limit or 9)]}
        if (method, path) == ("POST", "/books"):
            status, answer = 201, json.loads(request.partition("\r\n\r\n")[2])
            books.append(answer)
        if method == "DELETE" and path == "/books/2" and len(books) > 2:
            status, answer = 200, books.pop(2)
        client.sendall(f"HTTP/1.0 {status} OK\r\n\r\n{json.dumps(answer)}".encode())
"#;

#[test]
fn a_sound_server_passes_though_its_own_404_looks_like_the_routers() {
    assert_finds(&project_for("python3", MEMBERS, SERVER), &[]);
}

#[test]
fn a_query_field_that_is_only_logged_and_echoed_is_inert() {
    assert_finds(&project_for("python3", MEMBERS, &SERVER.replace("[:int(limit or 9)]", "")), &["inert GET /books"]);
}

#[test]
fn a_body_field_that_is_echoed_and_not_stored_is_inert() {
    let server = SERVER.replace("books.append(answer)", "books.append(answer['title'])");
    assert_finds(&project_for("python3", MEMBERS, &server), &["inert POST /books"]);
}

#[test]
fn a_missing_method_is_unserved() {
    let server = SERVER.replace("\"DELETE\"", "\"ERASE\"");
    assert_finds(&project_for("python3", MEMBERS, &server), &["route-unserved DELETE /books/{id}"]);
}

#[test]
fn a_router_that_refuses_other_methods_vouches_for_a_bare_404() {
    let members = MEMBERS.replace("try = [2]", "try = [99]");
    let refusal = "        if path.startswith('/books/') and method != 'DELETE': status = 405\n        client.sendall";
    assert_finds(&project_for("python3", &members, &SERVER.replace("        client.sendall", refusal)), &[]);
}
