use super::*;

fn known(values: &[&str]) -> Secrets {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

/// The words of a command, as a report shows them.
fn shown(words: &[&str]) -> String {
    let mut secrets = Secrets::default();
    secrets.add_command(words);
    secrets.mask(&words.join(" "))
}

#[test]
fn a_secret_is_hidden_whole_cut_and_escaped() {
    let secrets =
        known(&["sk-0123456789abcdef", "a\"b", "1", "p@ss word", "first line\nsecond line", "überlangespasswort"]);
    for (text, masked) in [
        ("got sk-0123456789abcdef.", "got [hidden]."),
        ("got sk-0123456…", "got [hidden]…"),
        ("got sk-012345 and more", "got [hidden] and more"),
        ("...89abcdef end", "...[hidden] end"),
        ("überlange…", "[hidden]…"),
        (r#"{"id":1,"key":"a\"b"}"#, r#"{"id":1,"key":"[hidden]"}"#),
        ("?p=p%40ss%20word", "?p=[hidden]"),
        ("+ second line", "+ [hidden]"),
    ] {
        assert_eq!(secrets.mask(text), masked);
    }
}

#[test]
fn a_secret_is_hidden_within_basic_credentials() {
    let secrets = known(&["correct horse"]);
    for (user, masked) in [("me", "bWU6[hidden]Q"), ("you", "eW91Om[hidden]U"), ("them", "dGhlbTp[hidden]")] {
        assert_eq!(secrets.mask(&BASE64_STANDARD_NO_PAD.encode(format!("{user}:correct horse"))), masked);
    }
}

#[test]
fn ordinary_words_in_and_around_a_secret_stay() {
    assert_eq!(known(&["conformance-token"]).mask("a conformance run"), "a conformance run");
    assert_eq!(known(&["app"]).mask("app: application/json"), "[hidden]: application/json");
}

#[test]
fn a_command_line_loses_its_secrets() {
    for (words, masked) in [
        (
            &["env", "KEY=sesame", "OTHER=x9f3k2m1", "LONG=plain-but-long"][..],
            "env KEY=[hidden] OTHER=[hidden] LONG=[hidden]",
        ),
        (&["--api-key", "two words", "--token=sesame"], "--api-key [hidden] --token=[hidden]"),
        (&["-u", "admin:sesame", "sk-proj-zqAb12Cd34Ef56Gh78Ij90"], "-u admin:[hidden] [hidden]"),
        (&["docker", "--env=DB_PASSWORD=sesame"], "docker --env=DB_PASSWORD=[hidden]"),
        (&["--header", "Authorization: Bearer sesame"], "--header Authorization: Bearer [hidden]"),
        (
            &["sh", "-c", "env TOKEN='two words' run --secret sesame"],
            "sh -c env TOKEN='[hidden]' run --secret [hidden]",
        ),
        (&[r#"{"apiKey": "two words","city":"Oslo"}"#], r#"{"apiKey": "[hidden]","city":"Oslo"}"#),
        (&["password = \"sesame\"\nname = \"notes\""], "password = \"[hidden]\"\nname = \"notes\""),
        (&["http://me:sesame@host/mcp?api_key=open&v=2"], "http://me:[hidden]@host/mcp?api_key=[hidden]&v=2"),
        (&["--url=https://host/s/Zk29fjq0Lm38sdKq1x/mcp"], "--url=https://host/s/[hidden]/mcp"),
    ] {
        assert_eq!(shown(words), masked);
    }
}

#[test]
fn a_command_line_without_secrets_can_still_be_run() {
    for words in [
        &["env", "PORT={port}", "URL={upstream-url}", "MODE=strict", "USE_AUTH=true", "MAX_TOKENS=4096"][..],
        &["env", "NODE_OPTIONS=--max-old-space-size=4096", "PATH=/nowhere:/", "python3", "server2.py"],
        &["--auth", "none", "--token", "--model=claude-sonnet-4", "token", "create"],
        &["--max-tokens", "100000", "--key-file", "keys.txt", "--auth-mode", "stdio", "@scope/server-memory@2026.8.31"],
        &["http://127.0.0.1:{port}/mcp?transport=sse", r#"{"auth":"oauth"}"#],
    ] {
        assert_eq!(shown(words), words.join(" "));
    }
}

#[test]
fn a_variable_is_secret_by_its_name_or_by_its_look() {
    for (name, value, masked) in [
        ("OPENAI_API_KEY", "sesame", "[hidden]"),
        ("PGPASSWORD", "sesame", "[hidden]"),
        ("ACME", "ghp_9fK2mQ7x", "[hidden]"),
        ("DATABASE_URL", "postgres://me:sesame@db/app", "postgres://me:[hidden]@db/app"),
        ("MYSQL_PWD", "sesame", "[hidden]"),
        ("SECRET_KEY_BASE", "plain-but-long", "[hidden]"),
        ("TOKEN_TYPE", "server", "server"),
        ("LANG", "en_US.UTF-8", "en_US.UTF-8"),
        ("GITHUB_REPOSITORY", "Acme/MyServer", "Acme/MyServer"),
        ("GITHUB_REF_NAME", "release2026", "release2026"),
        ("NODE_ENV", "production", "production"),
        ("SSH_AUTH_SOCK", "/", "/"),
        ("GITHUB_SERVER_URL", "https://github.com", "https://github.com"),
    ] {
        let mut secrets = Secrets::default();
        secrets.add_variable(name, value);
        assert_eq!(secrets.mask(value), masked, "{name}");
    }
}
