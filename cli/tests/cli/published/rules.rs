//! Each rule passes on `shelf`, and fails on it with one fault.

use super::{edit, findings, shelf};
use crate::support::Project;

const RULES: &str = "generated-stale,version-drift,claim-unproven,parity-gap,waiver-stale";
const EXAMPLE: &str = "shelf list --order title books.txt";

fn checked(project: &Project) -> Vec<String> {
    findings(&project.upheld(&["check", "--only", RULES, "--format", "json"]))
}

#[test]
fn check_reports_each_fault_and_nothing_else() {
    assert_eq!(checked(&shelf()), [""; 0]);
    for (file, old, new, found) in [
        ("upheld.toml", "List the tools.", "Name the tools.", "generated-stale README.md"),
        ("README.md", "<!-- upheld:end -->", "", "generated-stale README.md"),
        ("packaging/PKGBUILD", "1.4.0", "1.3.9", "version-drift packaging/PKGBUILD"),
        ("shelf.py", "VERSION = ", "RELEASE = ", "version-drift shelf.py"),
        ("README.md", "alphabetical", "any", "claim-unproven sorted"),
        ("shelf.py", "give one identity", "may differ", "claim-unproven one-identity"),
        ("tests/test_order.py", "def test_titles", "def test_names", "claim-unproven sorted"),
        ("tests/test_order.py", "def test", "@pytest.mark.skip(reason='slow')\ndef test", "claim-unproven sorted"),
        ("upheld.toml", "modes-agree = true", "", "claim-unproven one-identity"),
        ("upheld.toml", "scenario = \"two-spellings\"", "scenario = \"gone\"", "claim-unproven one-identity"),
        ("README.md", EXAMPLE, "shelf list --order year x", "claim-unproven shelf list --order year x"),
        ("README.md", EXAMPLE, "shelf list | sort", "claim-unproven shelf list | sort"),
        ("client.py", "def identify", "def lend():\n    pass\ndef identify", "parity-gap lend"),
        ("client.py", "def list_books", "class list_books", "parity-gap list"),
    ] {
        let project = shelf();
        edit(&project, file, old, new);
        assert_eq!(checked(&project), [found], "{new}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn probe_reports_each_fault_that_only_running_shows() {
    let probed = |project: &Project| {
        findings(&project.upheld(&[
            "probe",
            "--only",
            "version-drift,claim-unproven,parity-gap,waiver-stale",
            "--format",
            "json",
        ]))
    };
    assert_eq!(probed(&shelf()), [""; 0]);
    for (old, new, found) in [
        ("shelf {VERSION}", "shelf 1.3.0", "version-drift --version"),
        (
            "os.path.relpath(os.path.realpath(arguments.directory))",
            "arguments.directory",
            "claim-unproven one-identity",
        ),
        ("sorted(titles)", "titles", &format!("claim-unproven {EXAMPLE}")),
        ("\"identify\"]", "\"identify\", \"lend\"]", "parity-gap lend"),
        (", \"identify\"]", "]", "parity-gap identify"),
    ] {
        let project = shelf();
        edit(&project, "shelf.py", old, new);
        assert_eq!(probed(&project), [found], "{new}");
    }
}

fn with_test(test: &str, file: &str, source: &str) -> Vec<String> {
    let claim = format!("[[claim]]\nname = 'c'\nfile = 'README.md'\nsays = 'It sorts.'\ntest = '{test}'\n");
    let manifest = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'\n";
    let project = Project::new(&[("upheld.toml", &claim), ("README.md", "It sorts.\n"), ("Cargo.toml", manifest)]);
    project.write("src/main.rs", "mod order;\nfn main() {}\n");
    project.write("src/order.rs", "");
    project.write(file, source);
    checked(&project)
}

#[test]
fn a_named_test_proves_a_claim_only_if_it_runs() {
    for (test, file, source, runs) in [
        ("order::tests::sorts", "src/order.rs", "#[cfg(test)] mod tests { #[tokio::test] async fn sorts() {} }", true),
        ("sorts", "tests/it.rs", "proptest! { #[test] fn sorts(a in 0..1) {} }", true),
        ("sorts", "src/order.rs", "#[test] #[cfg_attr(windows, ignore)] fn sorts() {}", true),
        ("other::sorts", "src/order.rs", "#[test] fn sorts() {}", false),
        ("sorts", "src/order.rs", "#[ignore = \"slow\"] #[test] fn sorts() {}", false),
        ("sorts", "src/order.rs", "#[cfg(any())] mod off { #[test] fn sorts() {} }", false),
        ("sorts", "src/order.rs", "// #[test] fn sorts() {}\n#[cfg(test)] fn sorts() {}", false),
        ("sorts", "src/orphan.rs", "#[test] fn sorts() {}", false),
        ("it sorts", "a.test.js", "test('it sorts', () => {});", true),
        ("it sorts", "a.test.js", "test.skip('it sorts', () => {});", false),
        ("TestSorts", "a_test.go", "func TestSorts(t *testing.T) {\n\tsort()\n}", true),
        ("TestSorts", "a_test.go", "func TestSorts(t *testing.T) {\n\tt.Skip()\n}", false),
        ("test_sorts", "test_a.py", "@pytest.mark.skipif(WINDOWS)\ndef test_sorts():\n    pass\n", true),
        (
            "Old::test_sorts",
            "test_a.py",
            "\n@unittest.skip('')\nclass Old:\n    def test_sorts(self):\n        pass\n",
            false,
        ),
    ] {
        assert_eq!(with_test(test, file, source).is_empty(), runs, "{source}");
    }
}

#[test]
fn a_cargo_version_is_followed_into_its_workspace_and_its_constants() {
    let places = "[[version]]\nfile = 'Cargo.toml'\n[[version]]\nfile = 'src/main.rs'\nconstant = 'VERSION'\n";
    let manifest = "[workspace.package]\nversion = '2.0.0'\n[package]\nname = 'p'\nversion.workspace = true\n";
    let with = |value: &str| {
        let source =
            format!("// const VERSION: &str = \"0.1.0\";\nconst VERSION: &'static str = {value};\nfn main() {{}}\n");
        checked(&Project::new(&[("upheld.toml", places), ("Cargo.toml", manifest), ("src/main.rs", &source)]))
    };
    assert_eq!(with("env!(\"CARGO_PKG_VERSION\")"), [""; 0]);
    assert_eq!(with("\"v2.0.0\""), [""; 0]);
    assert_eq!(with("\"2.0.1\""), ["version-drift src/main.rs"]);
}

#[test]
fn routes_mirror_commands_by_pattern_and_empty_sets_prove_nothing() {
    let parity = "[[parity]]\nname = 'p'\nright = { kind = 'command' }\nleft = { kind = 'route', streaming = false, pattern = '* /v1/{name}' }\n";
    let with = |members: &str| checked(&Project::new(&[("upheld.toml", &format!("{members}\n{parity}"))]));
    let mirrored = "[command.'remote add']\n[route.'POST /v1/remote/add']\n[route.'GET /v1/events']\nstreaming = true";
    assert_eq!(with(mirrored), [""; 0]);
    assert_eq!(with(&format!("{mirrored}\n[route.'GET /v1/books']")), ["parity-gap GET /v1/books"]);
    assert_eq!(with("[flag.a]"), ["parity-gap p"]);
}
