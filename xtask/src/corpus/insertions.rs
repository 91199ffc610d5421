//! Faults that are planted in Go, Python and JavaScript. Where each goes is found with patterns, not with upheld.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex_lite::Regex;
use walkdir::WalkDir;

use super::planted::Fault;

/// For each language, how a library declares a flag, and what declares one more before it. `NAME` is the flag, and
/// `FIELD` its name in code.
const FLAGS: &[(&str, &str, &str)] = &[
    (
        "go",
        r"(?m)^\t+([\w.()]+)\.(?:String|Bool|Int)VarP?\(&",
        "var spooled int\n$1.IntVar(&spooled, \"NAME\", 7, \"HELP\")\n",
    ),
    (
        "go",
        r"(?m)^\t+(?:\w+ :=|_ =)? ?([\w.()]*(?:[fF]lags?(?:\(\))?|fs))\.(?:String|Bool|Int)P?\(",
        "$1.Int(\"NAME\", 7, \"HELP\")\n",
    ),
    ("go", r"(?m)^\t+\w+ += (p?flag)\.(?:String|Bool|Int)P?\(", "_ = $1.Int(\"NAME\", 7, \"HELP\")\n"),
    ("go", r"(?m)^\t+(&?)cli\.\w+Flag\{", "${1}cli.IntFlag{Name: \"NAME\", Value: 7, Usage: \"HELP\"},\n"),
    ("go", r#"(?m)^\t+\w+ += (\w+)\.Flag\(""#, "_ = $1.Flag(\"NAME\", \"HELP\").Default(\"7\").Int()\n"),
    ("go", r#"(?m)^\t+\w+ +\w+ +`.*long:""#, "Spooled int `long:\"NAME\" default:\"7\" description:\"HELP\"`\n"),
    ("go", r#"(?m)^\t+\w+ +\w+ +`.*help:""#, "Spooled int `name:\"NAME\" default:\"7\" help:\"HELP\"`\n"),
    ("py", r#"(?m)^( *)([\w.]+\.add_(?:argument|option))\(\s*["']-"#, "$1$2('--NAME', default=7, help='HELP')\n"),
    ("py", r"(?m)^( *)@click\.option\(", "$1@click.option('--NAME', default=7, help='HELP')\n"),
    ("py", r"(?m)^( +)\w+: .* = typer\.Option\(", "${1}FIELD: int = typer.Option(7, help='HELP'),\n"),
    (
        "py",
        r"(?m)^( +)\w+: Annotated\[\s*.*\s*typer\.Option\(",
        "${1}FIELD: Annotated[int, typer.Option(help='HELP')] = 7,\n",
    ),
    ("js", r#"\.option\(\s*["'`]-.*\s*.*\{\s*(?:default|type):"#, ".option('--NAME <n>', 'HELP', { default: 7 })"),
    ("js", r#"\.option\(\s*["'`]-"#, ".option('--NAME <n>', 'HELP', 7)"),
    ("js", r#"\.option\(\s*["'`]\w"#, ".option('NAME', { describe: 'HELP', default: 7 })"),
    (
        "js",
        r#"(?m)^\s+["']?[\w-]+["']?: \{\s*(?:(?:alias|short|shortFlag): .*\s*)?type: ["']boolean["']"#,
        "\n'NAME': { type: 'string', description: 'HELP', default: '7' },",
    ),
];
const READS: &[(&str, &str)] = &[
    ("go", "\nfunc init() { println(os.Getenv(\"NAME\")) }\n"),
    ("py", "\nimport os\nprint(os.environ.get('NAME'))\n"),
    ("js", "\nconsole.log(process.env.NAME)\n"),
];

/// The source of a project by language, outside its tests and tools.
fn sources(dir: &Path) -> Vec<(&'static str, PathBuf, String)> {
    const LEFT_OUT: &[&str] =
        &["test", "spec", "example", "script", "doc", "bench", "vendor", "tool", "hack", "fixture", "e2e", "/."];
    let paths = WalkDir::new(dir).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    let own = paths
        .filter(|path| !LEFT_OUT.iter().any(|part| path.to_string_lossy()[dir.as_os_str().len()..].contains(part)));
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).ok()?;
        let language = match path.extension().and_then(|it| it.to_str()).or(text.lines().next()?.rsplit(' ').next())? {
            "go" => "go",
            "py" | "python" | "python3" => "py",
            "js" | "mjs" | "cjs" | "ts" | "tsx" | "node" => "js",
            _ => return None,
        };
        Some((language, path, text))
    };
    own.filter(|path| path.is_file()).filter_map(read).collect()
}

/// The project's language, and its faults. They go into the file that declares most flags.
pub fn faults(dir: &Path, program: &str) -> Result<Option<(&'static str, Vec<Fault>)>> {
    let sources = sources(dir);
    let mut places = Vec::new();
    for (language, pattern, added) in FLAGS {
        // A table of types may also be a JSON schema.
        let (pattern, is_call, is_parser) =
            (Regex::new(pattern)?, !added.contains("type: "), Regex::new("meow|parseArgs|yargs")?);
        let own = sources.iter().filter(|(own, _, text)| own == language && (is_call || is_parser.is_match(text)));
        places.extend(own.map(|source| (pattern.find_iter(&source.2).count(), source, pattern.clone(), *added)));
    }
    let most = places.into_iter().rev().max_by_key(|(count, ..)| *count).filter(|(count, ..)| *count > 1);
    let Some((_, (language, file, text), pattern, added)) = most else { return Ok(None) };
    let Some(found) = pattern.captures(text) else { return Ok(None) };
    let (offset, parameter) =
        (found.get(0).map_or(0, |it| it.start()), Regex::new(r"def \w+\((?:\s*(?:ctx|self|context)\b[^,)]*,)?")?);
    let flag = |kind, rule, name: &str, help: &str| {
        let mut inserted = String::new();
        found.expand(added, &mut inserted);
        let field = name.replace('-', "_");
        let mut insertions =
            vec![(offset, inserted.replace("NAME", name).replace("FIELD", &field).replace("HELP", help))];
        // click gives the function its value.
        insertions.extend(
            parameter
                .find_at(text, offset)
                .filter(|_| added.contains("@click"))
                .map(|it| (it.end(), format!("{field}, "))),
        );
        Fault { kind, file: file.clone(), insertions, rule, name: format!("--{name}") }
    };
    let prefix = program.to_uppercase().replace(['-', '.'], "_");
    let read = READS.iter().find(|(own, _)| own == language).map_or("", |(_, read)| read);
    let mut insertions = vec![(text.len(), read.replace("NAME", &format!("{prefix}_SPOOL_DIR")))];
    let clause = Regex::new(r"(?m)^package .*")?.find(text).filter(|_| *language == "go" && !text.contains("\"os\""));
    insertions.extend(clause.map(|it| (it.end(), "\nimport \"os\"".to_owned())));
    let variable = Fault {
        kind: "undeclared variable",
        file: file.clone(),
        insertions,
        rule: "env-undeclared",
        name: format!("{prefix}_SPOOL_DIR"),
    };
    let table = format!(
        "\n\n## Environment\n\n| Variable | Meaning |\n| --- | --- |\n| `{prefix}_SPOOL_SIZE` | How much is kept. |\n"
    );
    let mut all = vec![
        flag("flag with a fresh name", "flag-unread", "spool-depth", "Tune the run."),
        flag("default that its help contradicts", "default-mismatch", "spool-depth", "Tune the run (default: 5)."),
        variable,
    ];
    all.extend(
        much_used_name(&sources, text)?
            .map(|name| flag("flag with a much-used name", "flag-unread", &name, "Tune the run.")),
    );
    all.extend(Fault::in_readme(
        dir,
        "variable that nothing reads",
        table,
        "env-unread",
        format!("{prefix}_SPOOL_SIZE"),
    ));
    all.extend(super::planted::ghost(dir, program));
    Ok(Some((language, all)))
}

/// The name that most reads of a field have, of those that the file with the flags does not have at all.
fn much_used_name(sources: &[(&str, PathBuf, String)], declaring: &str) -> Result<Option<String>> {
    let (read, mut counts) = (Regex::new(r"\w\.([A-Za-z][a-z]{3,})[ ,)\]]")?, BTreeMap::<String, usize>::new());
    let names = sources.iter().flat_map(|(.., text)| read.captures_iter(text)).map(|found| found[1].to_lowercase());
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let declaring = declaring.to_lowercase();
    Ok(counts
        .into_iter()
        .filter(|(name, _)| !declaring.contains(name))
        .max_by_key(|(_, count)| *count)
        .map(|(name, _)| name))
}
