// What the examples have in the place of a project's own client.

pub fn run_my_client(url: &str) {
    let initialize = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}"#;
    let (head, _) = send(url, "POST /mcp", "", initialize);
    if let Some(session) = head.iter().find_map(|line| line.strip_prefix("mcp-session-id: ")) {
        send(url, "POST /mcp", session, r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo"}}"#);
        send(url, "DELETE /mcp", session, "");
    } else if head[0].contains(" 405 ") {
        let _stream = send(url, "GET /mcp", "", "");
        send(url, "POST /messages", "", initialize);
    }
}

/// The head of the response, and the connection.
fn send(url: &str, target: &str, session: &str, body: &str) -> (Vec<String>, std::net::TcpStream) {
    use std::io::{BufRead, BufReader, Write};
    let mut socket = std::net::TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    let headers = format!("x-team: blue\r\nmcp-session-id: {session}\r\ncontent-length: {}", body.len());
    write!(socket, "{target} HTTP/1.1\r\n{headers}\r\n\r\n{body}").unwrap();
    let head = BufReader::new(&socket).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    (head, socket)
}
