//! What a subject is given in confidence reaches no report, in any format.

use crate::support::{Project, fixtures};

const REPORTS: [&str; 5] = ["r.json", "r.sarif", "r.xml", "r.md", "r.html"];

/// Everything that the run printed and wrote. Each secret of these tests holds `sesame`.
fn all_output(project: &Project, variables: &[(&str, &str)], command: &[&str], rest: &[&str]) -> String {
    let reports = REPORTS.map(|name| format!("--report={name}"));
    let output = project.command().envs(variables.to_vec()).args(command).args(reports).args(rest).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let all = printed + &REPORTS.map(|name| project.read(name)).concat();
    assert!(!all.contains("sesame"), "{all}");
    all
}

#[test]
fn a_server_may_log_its_variables_and_take_secrets_in_its_url_and_command() {
    let (project, server) = (Project::new(&[]), fixtures().join("mcp/server"));
    let script =
        r#"exec python3 -B "$0" --log "$ACME_KEY $OTHER $DATABASE $KEY $MODE" --port "$1" --fault ping-answered"#;
    let variables =
        [("ACME_KEY", "sesame-one"), ("OTHER", "sesame2Two"), ("DATABASE", "postgres://me:sesame-three@db/notes")];
    let url = "--url=http://127.0.0.1:{port}/mcp?api_key=sesame-four";
    let command =
        ["--", "env", "KEY=sesame-five", "MODE=strict", "sh", "-c", script, server.to_str().unwrap(), "{port}"];
    let own = ["mcp", "server", "--only=ping-answered", url, "--write-requirements=ledger"];
    let all = all_output(&project, &variables, &own, &command);
    assert!(all.contains("[hidden] [hidden] postgres://me:[hidden]@db/notes [hidden] strict"), "{all}");
    assert!(all.contains("api_key=[hidden]") && all.contains("KEY=[hidden]"), "{all}");
    assert!(!project.read("ledger").contains("sesame"));
}

#[test]
fn a_server_that_does_not_start_may_say_its_key() {
    let command = ["--", "sh", "-c", r#"echo "bad key $ACME_KEY" >&2"#];
    let all = all_output(&Project::new(&[]), &[("ACME_KEY", "sesame")], &["mcp", "server"], &command);
    assert!(all.contains("bad key [hidden]"), "{all}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_probed_program_may_print_a_passed_variable() {
    let registry = "format = 1\n[program]\nname = 'shelf'\nrun = ['sh', '{root}/program']\n[probe]\npass-env = ['LICENCE']\n\
                    [flag.show]\n[flag.late]\n[flag.refused]\n[[scenario]]\nname = 'plain'\n";
    // The second line is cut in the middle of the value.
    let program = r#"case $1 in
        --show) echo "licence $LICENCE" ;;
        --late) printf '%085d %s\n' 0 "$LICENCE" | tr 0 x ;;
        --refused) echo "error: unknown option for $LICENCE" >&2; exit 2 ;;
    esac"#;
    let project = Project::new(&[("upheld.toml", registry), ("program", program)]);
    let all = all_output(&project, &[("LICENCE", "sesame opens the door")], &["probe", "--evidence"], &[]);
    assert!(all.contains("+ licence [hidden]") && all.contains("x [hidden]..."), "{all}");
}

#[test]
fn a_sample_of_a_dotenv_file_is_quoted_without_its_values() {
    for name in [".env.example", "env.example.local", "sample.env"] {
        let project = Project::new(&[
            ("Cargo.toml", "[package]\nname = 'shelf'\nedition = '2021'\n"),
            ("src/main.rs", "fn main() { println!(\"{:?}\", std::env::var(\"SHELF_HOME\")) }\n"),
            (name, "SHELF_HOME=.\nSHELF_OWNER=sesame\n"),
        ]);
        let all = all_output(&project, &[], &["check"], &[]);
        assert!(all.contains("| SHELF_OWNER="), "{name}: {all}");
    }
}
